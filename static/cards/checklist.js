// close_status and update_task: progress, what is blocked, the critical path, and the lock.
import { call, card, follow, host, refresh, update } from "../kit/card.js";
import { h } from "../kit/dom.js";
import { actions, badge, button, day, demoMark, field, fold, form, heading, meter, month, note, section, timeline } from "../kit/pieces.js";
import { download, personal } from "./_books.js";

const TONES = { done: "good", reviewed: "good", under_review: "warn", blocked: "bad", open: "plain" };

card((result) => {
  const { period, done, total, tasks, locked, forecast_date: forecast, due_date: due } = result;
  follow("close_status", { period }, 30);
  const dates = forecast && `Forecast ${day(forecast)}${due ? `, due ${day(due)}` : ""}`;
  const late = forecast && due && forecast > due && badge("late", "warn");
  const path = result.critical_path.map((name) => tasks.find((task) => task.name === name));
  const step = (task) => ({
    words: task.name,
    detail: `${task.owner || "No owner"} · ${task.days} ${task.days === 1 ? "day" : "days"}`,
    tone: task.status === "open" ? "live" : "plain",
  });
  return [
    heading(`${month(period)} close`, dates, locked && badge("locked", "good"), late, demoMark(result.demo)),
    progress(done, total),
    !locked && blockers(result.blocked),
    !locked && path.length > 0 && section("Critical path", timeline(path.map(step))),
    fold(`All ${total} tasks`, tasks.map((task) => taskLine(task, period))),
    host.console && closing(result),
  ];
});

function progress(done, total) {
  const drawn = meter("Tasks done", done, total, `${done} of ${total}`);
  drawn.querySelector("i").className = "good"; // a full bar is good news here
  return drawn;
}

function blockers(blocked) {
  const roots = new Map(blocked.flatMap((each) => each.blocked_by).map((root) => [root.task, root]));
  return [...roots.values()].slice(0, 3).map(({ task, owner }) => {
    const held = blocked.filter((each) => each.blocked_by.some((root) => root.task === task));
    const what = held.length === 1 ? `“${held[0].task}”` : `${held.length} tasks`;
    return note([h("strong", task), ` (${owner || "no owner"}) blocks ${what}.`], "warn");
  });
}

function taskLine({ id, name, status, owner, due, overdue, finished_by, reviewed_by }, period) {
  const act = (action) => async () => update(await call("update_task", { task: id, action, period }));
  const facts = [owner, due && `due ${day(due)}`, overdue && "overdue"];
  facts.push(finished_by && `finished by ${finished_by}`, reviewed_by && `reviewed by ${reviewed_by}`);
  const buttons = id !== "lock" && [
    status === "open" && button("Finish", act("finish"), "quiet"),
    ["done", "under_review"].includes(status) && personal("Review", act("review"), "quiet"),
    ["done", "reviewed"].includes(status) && button("Reopen", act("reopen"), "quiet"),
  ];
  const words = h("div", name, h("div.muted", facts.filter(Boolean).join(" · ")));
  return h("div.spread", words, actions(buttons, badge(status, TONES[status])));
}

function closing({ period, locked, locked_through: through, done, total }) {
  const settle = (tool, args) => call(tool, args).then(refresh);
  const reopen = ({ reason }) => settle("reopen_period", { period: locked ? period : through, reason });
  const why = field("Reason", "reason", "", { required: true });
  return [
    actions(
      !locked && button(`Lock ${month(period)}`, () => settle("lock_period", { period }), total - done < 2 ? "primary" : ""),
      button("Close pack", () => download("close_pack", { period })),
    ),
    through && fold(`Reopen ${month(locked ? period : through)}`, form(why, "Reopen", reopen)),
  ];
}
