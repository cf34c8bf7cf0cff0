// find_transaction_capabilities: what can be bought, a price list, and the demo's scenes.
import { card, show } from "../kit/card.js";
import { h } from "../kit/dom.js";
import { button, demoMark, heading, money, section, sentence, table } from "../kit/pieces.js";

card(({ capabilities, plans, scenes }) => {
  const { currency } = capabilities[0];
  const whole = (amount) => money(amount.replace(/\.00$/, ""), currency);
  const bounds = ({ words, least, most }) => [sentence(words), whole(least), whole(most)];
  return [
    heading(
      plans.length > 0 ? "Plans" : "What you can pay for",
      null,
      demoMark(capabilities.every((each) => each.demo)),
    ),
    plans.length > 0
      ? table(
          ["Plan", ">Price"],
          plans.map(({ name, price }) => [name, whole(price)]),
        )
      : [
          table(["Payment", ">From", ">To"], capabilities.map(bounds)),
          h("p.muted", "These are the vendors' bounds. Your own limits apply too."),
        ],
    scenes.length > 0 && section("Try a scene", scenes.map(scene)),
  ];
});

function scene({ scene, title, words }) {
  const play = button("Play", () =>
    show("try_payment_scene", { scene }, `Play the payment scene ${scene}`),
  );
  play.ariaLabel = `Play: ${title}`;
  return h("div.spread", h("div", h("strong", title), h("p.muted", words)), play);
}
