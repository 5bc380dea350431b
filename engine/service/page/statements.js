// The rest of the Person card: the loaded user, what the person says beyond attributes, and copying.

import { call, causeOf } from "./api.js";
import { about, byId, counted, el, fill, roving, setText, whenChanged } from "./dom.js";
import { replace, takeBack } from "./person.js";
import { isCurrent } from "./requests.js";
import { state, update } from "./state.js";

const NO_HISTORY = [];

export function drawStatements({ outline, profile, reading, view, notes, userFault }) {
  byId("lookup").hidden = !outline.has_users;
  byId("copy").ariaDisabled = !isCurrent();
  drawUser(profile.user ?? "");
  drawNotes(notes);
  const elsewhere = Object.entries(reading.faults).filter(([key]) => !outline.attributes.some(({ name }) => name === key));
  setText(byId("profile-fault"), [userFault, ...elsewhere.map(([key, fault]) => `${key}: ${fault}`)].join(" ").trim());
  drawChips(reading.statements, (profile.user && view?.rated) || NO_HISTORY);
}

const drawUser = whenChanged((user) => (byId("user").value = user));

const drawNotes = whenChanged((notes) => {
  const dismiss = el("button.link", { onclick: () => update({ notes: [] }) }, "Dismiss");
  fill(byId("notes"), notes.length > 0 && [notes.map((note) => el("p", {}, note)), dismiss]);
});

const drawChips = whenChanged((statements, rated) => {
  const chip = ({ text, path }) => {
    const onclick = ({ detail }) => detail < 2 && takeBack(path);
    return el("button.statement", { onclick, "data-key": text, "aria-label": `Take back: ${text}` }, el("span", {}, text), "✕");
  };
  const row = ({ item, text }) => el("li", {}, el("button", about("item", item), text));
  byId("statements").hidden = !statements.length && !rated.length;
  fill(
    byId("statements"),
    statements.length > 0 && [el("h3", {}, "The person also says"), statements.map(chip)],
    rated.length > 0 && [el("h3", {}, `${counted(rated.length, "rating")} in the data`), el("ul.rated", {}, rated.map(row))],
  );
});

/** The person in the form stays unless there is such a user. */
async function loadUser(user) {
  try {
    const { faults } = await call("expert/view", { profile: { user }, revision: state.outline.revision });
    if (faults.user) update({ userFault: faults.user });
    else replace({ user });
  } catch (error) {
    update({ userFault: causeOf(error) });
  }
}

function copying(button, text) {
  const label = button.textContent;
  button.hidden = !navigator.clipboard;
  button.onclick = async () => {
    if (button.ariaDisabled === "true") return;
    const copy = async () => navigator.clipboard.writeText(await text());
    button.textContent = await copy().then(() => "Copied", () => "Not copied");
    setTimeout(() => (button.textContent = label), 1500);
  };
}

roving(byId("statements"));
copying(byId("copy"), async () => (await call("expert/test", { profile: state.profile })).text);
copying(byId("link"), () => location.href);
byId("clear").onclick = () => replace({});
byId("lookup").onsubmit = (event) => {
  event.preventDefault();
  const user = byId("user").value.trim();
  if (user) loadUser(user);
};
byId("user").onblur = ({ target }) => (target.value = target.value.trim() || (state.profile.user ?? ""));
