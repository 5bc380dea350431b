// The explanation of whatever was last clicked. It follows the form.

import { about, byId, el, empty, fill, place, whenChanged } from "./dom.js";
import * as person from "./person.js";
import { opinions } from "./prompts.js";
import { current } from "./requests.js";
import { state, update } from "./state.js";

const stereotypeCalled = (name) => state.outline.stereotypes.find((each) => each.name === name);

export function drawWhy({ outline, topics, finding, replies, trouble, view, expanded, filter }) {
  byId("why").classList.toggle("open", topics.length > 0);
  byId("close").hidden = !topics.length;
  drawSubjects(outline);
  markTopics(topics, outline, view, expanded, filter);
  // While the person is being edited, the last explanation of the same topics stays until the next has come.
  const last = JSON.stringify(replies.why?.data?.topics) === JSON.stringify(topics) && !trouble.why ? replies.why : null;
  drawExplanations(topics, current("why") ?? last, finding, trouble.why);
  reveal(topics, finding);
}

const drawSubjects = whenChanged(({ stereotypes, facets, items }) => {
  const values = facets.flatMap(({ name, values }) => values.map((value) => `${name}.${value}`));
  const subjects = [...stereotypes.map(({ name }) => name), ...values, ...(items ?? [])];
  fill(byId("subjects"), subjects.map((value) => el("option", { value })));
});

const markTopics = whenChanged((topics) => {
  for (const each of document.querySelectorAll("[data-subject]")) {
    const { kind, subject } = each.dataset;
    each.classList.toggle("chosen", topics.some((topic) => topic.subject === subject && topic.kind === kind));
  }
});

const reveal = whenChanged((_, finding) => {
  byId("explanation").scrollTop = 0;
  if (finding) for (const node of document.querySelectorAll(".node.chosen")) node.scrollIntoView({ block: "nearest", inline: "nearest" });
});

const drawExplanations = whenChanged((topics, reply, finding, trouble) => {
  const panel = byId("explanation");
  if (!topics.length) return fill(panel, empty("Click a stereotype, a belief or an item to see why, or why not."));
  if (!reply) return fill(panel, empty(trouble === "failed" ? "The server does not answer. Trying again." : "Waiting for the explanation…"));
  if (reply.error) return fill(panel, el("p.fault", {}, reply.error));
  const explained = reply.data.explanations.map((each) => el("div.explained", {}, sentences(each), extras(each)));
  fill(panel, finding && el(`p.finding.${finding.severity}`, {}, finding.message), explained);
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
  const toggle = (text, pressed, onclick) => el("button", { onclick, "data-key": `${subject}:${text}`, "aria-pressed": `${pressed}` }, text);
  const claim = (text, key) => toggle(text, person.says(key, subject), () => person.toggle(key, subject));
  const rate = (text, rating) => {
    const pressed = person.rating(facet, value) === rating;
    return toggle(text, pressed, () => (pressed ? person.takeBack(["prefers", facet, value]) : person.rate(facet, value, rating)));
  };
  const actions = (...buttons) => el("div.actions", {}, el("span.hint", {}, "The person says"), buttons);
  if (kind === "belief") return actions(rate("I like it", 1), rate("I dislike it", -1));
  if (kind === "item") return actions(opinions(subject));
  if (kind !== "stereotype" || !stereotypeCalled(subject)) return null;
  return [frame(stereotypeCalled(subject)), actions(claim("That’s me", "is"), claim("That’s not me", "is_not"))];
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

const choose = (...topics) => update({ topics, finding: null });

document.addEventListener("click", ({ target }) => {
  const asked = target.closest("[data-subject]");
  if (asked) choose({ kind: asked.dataset.kind, subject: asked.dataset.subject });
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && choose());
byId("close").onclick = () => choose();
byId("ask").onsubmit = (event) => {
  event.preventDefault();
  const subject = byId("subject").value.trim();
  if (subject) choose({ kind: stereotypeCalled(subject) ? "stereotype" : null, subject });
  byId("subject").value = "";
};
