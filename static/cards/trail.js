// audit_trail: records of the log, each unfolding to exactly what was written.
import { card } from "../kit/card.js";
import { h } from "../kit/dom.js";
import { empty, heading } from "../kit/pieces.js";
import { recordLine } from "../kit/records.js";

card(({ records, cursor }) => [
  heading("The log", cursor && "The newest records. The log goes further back."),
  records.length === 0 && empty("No record matches."),
  h(
    "div.list",
    records.map((record) => recordLine(record)),
  ),
]);
