// Who can get in: people, invitations, signed-in browsers, tokens and connected apps.
import { fill, h } from "../kit/dom.js";
import {
  actions,
  button,
  day,
  empty,
  field,
  fold,
  form,
  note,
  section,
  sentence,
} from "../kit/pieces.js";
import { get, post, session } from "./server.js";

const ROLES = {
  member: "Member: their own calls and payments",
  controller: "Controller: runs the books",
  cfo: "CFO: approves accruals",
  owner: "Owner: every desk and setting",
};
const GROUPS = {
  bearer: "Tokens",
  app: "Connected apps",
  cookie: "Signed-in browsers",
  invitation: "Links not yet used",
};
const isOwner = session.roles.includes("owner");

export async function accessPanels() {
  const [people, credentials] = [h("div.stack"), h("div.stack")];
  const [newLink, newToken] = [h("div", { role: "status" }), h("div", { role: "status" })];
  const load = async () => {
    const access = await get("/console/people");
    const lines = Object.entries(access.people).map(([name, held]) =>
      person(name, held, change, invite),
    );
    fill(people, h("div.list", lines), isOwner && fold("Invite someone", inviteForm(invite)));
    fill(
      credentials,
      Object.keys(GROUPS).map((group) => credentialGroup(group, access, change)),
      isOwner &&
        fold("Make a token for an assistant", tokenForm(Object.keys(access.people), issue)),
    );
  };
  const change = async (path, body) => {
    const reply = await post(`/console/${path}`, body);
    await load();
    return reply;
  };
  const invite = async (body) => {
    const { link } = await change("invitations", body);
    showOnce(
      newLink,
      `This link signs in as ${body.name}. It works once, within seven days.`,
      link,
    );
  };
  const issue = async (body) => {
    const { token, url } = await change("tokens", body);
    showOnce(newToken, `Use this as the bearer token for ${url}. It is shown only now.`, token);
  };
  const signOut = () => post("/signout").then(() => location.assign("/"));
  const panel = (title, about, ...body) =>
    h("section.panel.card", h("div", h("h2", title), h("p.muted", about)), body);
  await load();
  return [
    panel(
      "People",
      "Each person signs in with their own link, and stays signed in for 30 days.",
      people,
      newLink,
    ),
    panel("Credentials", "Revoking one takes effect at once.", credentials, newToken),
    actions(button("Sign out", signOut)),
  ];
}

const roleName = (role) => (role === "cfo" ? "CFO" : sentence(role));
const roleBoxes = (held) =>
  Object.entries(ROLES).map(([role, words]) =>
    field(words, role, held.includes(role), { type: "checkbox" }),
  );
const rolesIn = (given) => Object.keys(ROLES).filter((role) => given[role]);

function person(name, held, change, invite) {
  const link = button(
    name === session.person ? "Link for another browser" : "New sign-in link",
    () => invite({ name }),
  );
  const remove = () =>
    confirm(`Remove ${name}, and revoke all of their credentials?`) &&
    change("people", { name, roles: [] });
  const save = (given) => {
    if (!rolesIn(given).length) throw new Error("Choose a role, or remove the person.");
    return change("people", { name, roles: rolesIn(given) });
  };
  const summary = h(
    "summary",
    h("strong", sentence(name)),
    h("span.muted", held.map(roleName).join(", ")),
  );
  const editor = isOwner
    ? form(roleBoxes(held), "Save roles", save, link, button("Remove", remove, "danger"))
    : actions(link);
  return h("details.line", summary, editor);
}

function inviteForm(invite) {
  const fields = [
    field("Their name", "name", "", { required: true, maxlength: 64 }),
    roleBoxes([]),
  ];
  return form(fields, "Make an invitation", (given) =>
    invite({ name: given.name, roles: rolesIn(given) }),
  );
}

function tokenForm(people, issue) {
  const desks = [["", "Every desk"], ...Object.keys(session.desks)];
  const fields = [
    field("Name", "name", "", { required: true, maxlength: 64, placeholder: "Claude Desktop" }),
    field("Acts for", "person", session.person, { options: people }),
    field("May use", "desk", "", { options: desks }),
    field("Days that it lasts", "days", "90", { type: "number", min: 1, required: true }),
    field("It may only read", "read_only", false, { type: "checkbox" }),
  ];
  const submit = ({ desk, days, ...given }) =>
    issue({ ...given, days: Number(days), desks: desk ? [desk] : undefined });
  return form(fields, "Make the token", submit);
}

function credentialGroup(group, { credentials, this_browser: current }, change) {
  const groupOf = ({ use }) => (use === "link" ? "invitation" : use in GROUPS ? use : "app");
  const date = (seconds) => day(new Date(seconds * 1000).toISOString());
  const line = ({ id, name, person, role, desks, read_only, issued_at, expires_at }) => {
    const facts = [
      role === "agent"
        ? `Acts for ${person}`
        : role === "person"
          ? sentence(person)
          : `${sentence(person)}, as ${roleName(role)}`,
      desks?.join(", "),
      read_only && "reads only",
      `made ${date(issued_at)}`,
      expires_at ? `ends ${date(expires_at)}` : "never ends",
    ];
    const words = h(
      "div",
      h("div", id === current ? "This browser" : name),
      h("div.muted", facts.filter(Boolean).join(" · ")),
    );
    return h(
      "li",
      h("div.spread", words, actions(button("Revoke", () => change("revoke", { id }), "danger"))),
    );
  };
  const lines = credentials.filter((each) => groupOf(each) === group).map(line);
  if (!lines.length)
    return group === "app" && section(GROUPS[group], empty("No app is connected."));
  return section(GROUPS[group], h("ul.list", lines));
}

function showOnce(place, words, secret) {
  const input = h("input", { readonly: true, value: secret, "aria-label": words });
  const copy = button("Copy", async () => {
    input.select();
    await navigator.clipboard.writeText(secret);
    copy.textContent = "Copied";
  });
  fill(
    place,
    note(
      h("div.stack", h("p", words), h("div.spread", input, actions(navigator.clipboard && copy))),
      "good",
    ),
  );
  input.focus();
  input.select();
}
