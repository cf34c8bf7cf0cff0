// export_entries and close_pack: the file that is ready.
import { card, openLink } from "../kit/card.js";
import { actions, button, demoMark, empty, heading, month } from "../kit/pieces.js";

card(({ summary, period, demo, link, status, name }) => [
  heading(status ? "Journal file" : "Close pack", name ?? month(period), demoMark(demo)),
  link ? actions(button("Download", () => openLink(link), "primary")) : empty(summary),
]);
