// get_settings: the limits in force, in plain words.
import { card, host, openLink } from "../kit/card.js";
import { h } from "../kit/dom.js";
import { actions, button, empty, heading } from "../kit/pieces.js";
import { isOn, limitOf, ruleWords, verdictBadge } from "../kit/records.js";

card(({ person, roles, rules }) => {
  const limits = rules.filter((rule) => isOn(rule) && limitOf(rule) != null);
  const line = (rule) =>
    h("li.spread", ruleWords(rule), h("span.marks", verdictBadge(rule.verdict)));
  return [
    heading("Your limits", `For ${person}, as ${roles.join(", ")}`),
    limits.length ? h("ul.list", limits.map(line)) : empty("No limit is set."),
    host.console && actions(button("Change them in Settings", () => openLink("/settings"))),
  ];
});
