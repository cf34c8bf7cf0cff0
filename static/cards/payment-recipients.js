// list_recipients: the names that a payment can be sent to.
import { call, card, follow, host, update } from "../kit/card.js";
import { h } from "../kit/dom.js";
import { button, demoMark, empty, field, fold, form, heading } from "../kit/pieces.js";

const KINDS = [
  ["airtime", "Phone"],
  ["bill", "Meter or smartcard"],
  ["transfer", "Bank account"],
];
const PROVIDER_ARGUMENTS = { airtime: "network", bill: "biller", transfer: "bank" };

card(({ recipients, demo }) => {
  follow("list_recipients", {}, 60);
  return [
    heading("Saved recipients", null, demoMark(demo)),
    recipients.length === 0 && empty("Save a number once, then pay it by name."),
    recipients.map(line),
    adding(),
  ];
});

function line({ name, provider, recipient }) {
  const forget = async () => update(await call("forget_recipient", { name }));
  const who = h("div", h("strong", name), h("p.muted", `${provider} ${recipient}`));
  return h("div.spread", who, host.console && button("Erase", forget, "quiet"));
}

function adding() {
  const fields = [
    field("Name", "name", "", { required: true, maxlength: 60 }),
    field("Kind", "capability", "", { options: KINDS }),
    field("Number", "recipient", "", { required: true, inputmode: "tel" }),
    field("Network, biller or bank", "provider"),
  ];
  const save = async ({ provider, ...given }) => {
    const named = provider ? { [PROVIDER_ARGUMENTS[given.capability]]: provider } : {};
    update(await call("save_recipient", { ...given, ...named }));
  };
  return fold("Add one", form(fields, "Save", save));
}
