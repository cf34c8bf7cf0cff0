// What the calls cards share: the mandate as a person confirms it, and an errand's status.
import { badge, rows } from "../kit/pieces.js";

const TONES = { promised: "good", transferred: "good", unresolved: "warn", voicemail: "warn" };

export function errandBadge({ status, stage }) {
  if (stage) return badge(stage === "asking" ? "needs_you" : stage, stage === "asking" ? "warn" : "live");
  return badge(status, TONES[status]);
}

export const mandateRows = (mandate) => rows(mandate.rows);
