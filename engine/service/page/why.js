// The explanation of whatever was last clicked. It follows the form.

import { call, coalesced } from "./api.js";
import { about, byId, el, empty, fill, place } from "./dom.js";
import { highlight } from "./graph.js";
import { person } from "./person.js";
import { opinions } from "./results.js";

let stereotypes = new Map();
let topic = null;

export function setSubjects(outline) {
  stereotypes = new Map(outline.stereotypes.map((each) => [each.name, each]));
  const values = outline.facets.flatMap(({ name, values }) => values.map((value) => `${name}.${value}`));
  const subjects = [...stereotypes.keys(), ...values, ...(outline.items ?? [])];
  fill(byId("subjects"), subjects.map((value) => el("option", { value })));
}

export function markTopic() {
  for (const each of document.querySelectorAll("[data-subject]")) {
    each.classList.toggle("chosen", each.dataset.subject === topic?.subject && each.dataset.kind === topic?.kind);
  }
  highlight(topic?.kind === "stereotype" ? topic.subject : null);
}

function choose(next) {
  topic = next;
  byId("why").classList.toggle("open", Boolean(topic));
  byId("close").hidden = !topic;
  byId("explanation").scrollTop = 0;
  markTopic();
  explain();
}

export const explain = coalesced(async (outdated) => {
  const panel = byId("explanation");
  if (!topic) return fill(panel, empty("Click a stereotype, a belief or an item to see why, or why not."));
  const kind = ["facet", "item", "sources"].includes(topic.kind) ? topic.kind : null;
  const content = await call("v1/why", { profile: person.profile, subject: topic.subject, kind }).then(
    (explanation) => [sentences(explanation), extras(explanation)],
    (refusal) => el("p.fault", {}, refusal.message),
  );
  if (!outdated()) fill(panel, content);
});

const sentences = ({ summary, details, parts = [] }) => [
  el("p.summary", {}, summary),
  details.length > 0 && el("ul.details", {}, details.map((detail) => el("li", {}, withConditions(detail)))),
  parts.map(sentences),
];

/** Sentences quote conditions in square brackets, which may hold a list. */
const withConditions = (sentence) =>
  sentence.split(/\[((?:[^[\]]|\[[^[\]]*\])*)\]/).map((piece, at) => (at % 2 ? el("code", {}, piece) : piece));

function extras({ kind, subject, facet, value }) {
  const toggle = (text, pressed, onclick) => el("button", { onclick, "data-key": text, "aria-pressed": `${pressed}` }, text);
  const claim = (text, key) => toggle(text, person.says(key, subject), () => person.toggle(key, subject));
  const rate = (text, rating) => {
    const pressed = person.rating(facet, value) === rating;
    return toggle(text, pressed, () => person.rate(facet, value, pressed ? undefined : rating));
  };
  const actions = (...buttons) => el("div.actions", {}, el("span.hint", {}, "The person says"), buttons);
  if (kind === "belief") return actions(rate("I like it", 1), rate("I dislike it", -1));
  if (kind === "item") return actions(opinions(subject));
  if (kind !== "stereotype" || !stereotypes.has(subject)) return null;
  return [frame(stereotypes.get(subject)), actions(claim("That’s me", "is"), claim("That’s not me", "is_not"))];
}

function frame(stereotype) {
  const links = (label, names) =>
    names.length > 0 && el("span", {}, label, names.map((name) => [" ", el("button.link", about("stereotype", name), name)]));
  return el(
    "p.frame",
    {},
    stereotype.description && el("span.description", {}, stereotype.description),
    links("is a", stereotype.is_a),
    links("contradicts", stereotype.contradicts),
    el("span", {}, `priority ${stereotype.priority}`),
    place(stereotype),
  );
}

document.addEventListener("click", ({ target }) => {
  const asked = target.closest("[data-subject]");
  if (asked) choose({ kind: asked.dataset.kind, subject: asked.dataset.subject });
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && topic && choose(null));
byId("close").onclick = () => choose(null);
byId("ask").onsubmit = (event) => {
  event.preventDefault();
  const subject = byId("subject").value.trim();
  choose(subject ? { kind: stereotypes.has(subject) ? "stereotype" : null, subject } : null);
  byId("subject").value = "";
};
