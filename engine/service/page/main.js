// Keeps the page in step with the form and with the files.

import { call, coalesced, keepToken, Refusal } from "./api.js";
import { byId, pill } from "./dom.js";
import { drawForm, drawQuestion, drawStatements, showFault } from "./form.js";
import { light, setStereotypes } from "./graph.js";
import { person } from "./person.js";
import { drawBeliefs, drawItems, drawNextItem } from "./results.js";
import { drawErrors, drawFindings, drawTests } from "./review.js";
import { explain, markTopic, setSubjects } from "./why.js";

const POLL = 400; // milliseconds
const main = document.querySelector("main");
let outline = null;
let view = null;
let errors = "[]";

const refresh = coalesced(async (outdated) => {
  try {
    view = await call("expert/view", { profile: person.profile });
    light(view);
    drawBeliefs(outline.facets, view);
    drawItems(outline.items !== null, view);
    drawStatements(view.history);
    markTopic();
    showFault(null);
    main.classList.remove("outdated");
    if (outdated()) return;
    explain();
    ask();
  } catch (refusal) {
    if (outdated()) return;
    drawStatements();
    showFault(refusal);
    main.classList.add("outdated");
  }
});

const ask = coalesced(async (outdated) => {
  const about = { profile: person.profile };
  const item = outline.items && (await call("v1/next-item", about).catch(() => null));
  if (outdated()) return;
  drawNextItem(item);
  const { question } = await call("v1/next-question", about).catch(() => ({}));
  if (!outdated()) drawQuestion(question);
});

const review = coalesced(async (outdated) => {
  drawFindings("Checking…");
  const { findings, tests } = await call("expert/review").catch(() => ({}));
  if (outdated()) return;
  if (!tests) return drawFindings("Not checked");
  drawTests(outline.examples, tests, tryOn);
  drawFindings(findings, tryOn);
});

/** The server spells the profile out, so that aliases, years and users' ids fill the form. */
const spelt = async (profile) => withoutIdleEvents((await call("expert/view", { profile })).profile);

function withoutIdleEvents(profile) {
  const events = outline.attributes.filter(({ type }) => type === "event").map(({ name }) => name);
  return Object.fromEntries(Object.entries(profile).filter(([key, value]) => value || !events.includes(key)));
}

const tryOn = (profile) => spelt(profile).then((known) => person.replace(known), showFault);

/** The person, less whatever the edited knowledge no longer has. */
async function carriedOver(profile) {
  try {
    return await spelt(profile);
  } catch (refusal) {
    if (!(refusal instanceof Refusal)) throw refusal;
    const { [refusal.field]: dropped, ...rest } = profile;
    return dropped === undefined ? {} : carriedOver(rest);
  }
}

async function reload() {
  outline = await call("expert/outline");
  document.title = `${outline.name} · Grundy`;
  byId("name").textContent = outline.name;
  byId("description").textContent = outline.description;
  byId("lookup").hidden = !outline.has_users;
  main.hidden = false;
  setStereotypes(outline.stereotypes);
  setSubjects(outline);
  drawTests(outline.examples, null, tryOn);
  review();
  person.replace(await carriedOver(person.profile));
}

async function follow() {
  const health = await call("health");
  const locked = !health.revision;
  byId("login").hidden = !locked;
  if (locked) {
    [main.hidden, outline] = [true, null];
    return pill("live", "", "Locked");
  }
  if (errors !== JSON.stringify(health.errors)) drawErrors(health.errors);
  errors = JSON.stringify(health.errors);
  if (health.revision !== outline?.revision) await reload();
  return health.errors.length ? pill("live", "bad", "Last save failed") : pill("live", "good", "Live");
}

async function poll() {
  await follow().catch(() => {
    pill("live", "bad", "The server does not answer");
    if (outline) outline.revision = null; // so that all is fetched again when it is back
  });
  setTimeout(poll, POLL);
}

/** JSON is YAML, and needs no care about quoting. */
function asTest() {
  const flow = (value) => JSON.stringify(value, null, 1).replace(/([[{])\n */g, "$1").replace(/\n *([\]}])/g, "$1").replace(/\n */g, " ");
  const lines = ["- name: Say what this person shows", `  profile: ${flow(withoutIdleEvents(view.profile))}`, "  expect:"];
  lines.push(`    stereotypes: ${flow(Object.keys(view.stereotypes))}`);
  for (const key of ["beliefs", "forbidden"]) {
    if (Object.keys(view[key]).length) lines.push(`    ${key}: ${flow(view[key])}`);
  }
  return lines.map((line) => `  ${line}\n`).join("");
}

person.addEventListener("change", refresh);
person.addEventListener("replace", () => {
  drawForm(outline.attributes);
  refresh();
});
byId("form").onsubmit = (event) => event.preventDefault();
byId("lookup").onsubmit = (event) => {
  event.preventDefault();
  tryOn({ user: byId("user").value.trim() || null });
  byId("user").value = "";
};
byId("clear").onclick = () => person.replace({});
byId("copy").hidden = !navigator.clipboard;
byId("copy").onclick = async ({ target }) => {
  await navigator.clipboard.writeText(asTest());
  target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy as test"), 1500);
};
byId("login").onsubmit = async (event) => {
  event.preventDefault();
  keepToken(byId("token").value.trim().replace(/[^!-~]/g, "?"));
  byId("token").value = "";
  byId("login-fault").textContent = (await call("health")).revision ? "" : "That is not the token.";
};
poll();
