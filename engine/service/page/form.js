// The profile form, built from the attributes.

import { byId, el, empty, fill } from "./dom.js";
import { person } from "./person.js";

const MOST_CHIPS = 24;
const fields = new Map();

export function drawForm(attributes) {
  fields.clear();
  attributes.forEach((attribute, at) => fields.set(attribute.name, field(attribute, `field-${at}`)));
  fill(byId("form"), attributes.length ? [...fields.values()] : empty("No attribute is declared."));
}

function field(attribute, id) {
  const { name, type, open, values } = attribute;
  const chips = type === "set" && !open && values.length <= MOST_CHIPS;
  const build = type === "boolean" ? yesOrNo : chips ? several : type === "choice" && !open ? oneOf : typed;
  const control = build(attribute, id);
  control.setAttribute("aria-describedby", `${id}-fault`);
  return el(
    chips ? "div.field.wide" : "div.field",
    { title: attribute.ask || attribute.description || null },
    el("label", { id: `${id}-label`, for: id }, name.split(/(?<=_)/).map((word) => [word, el("wbr")])),
    control,
    build === typed && el("datalist", { id: `${id}-values` }, values.map((value) => el("option", { value }))),
    el("p.fault", { id: `${id}-fault`, role: "alert" }),
  );
}

/** Sent as typed: the server reads it as it would read any profile. */
function typed({ name, type, min, max, values }, id) {
  const range = min !== undefined && max !== undefined ? `${min} to ${max}` : "unknown";
  return el("input", {
    id,
    type: type === "date" ? "date" : null,
    "data-key": name,
    value: [person.told.get(name) ?? []].flat().join(", "),
    list: values.length ? `${id}-values` : null,
    inputmode: type === "event" || min >= 0 ? "decimal" : null, // that keypad has no minus
    placeholder: { number: range, event: "0 times", set: "one, another" }[type] ?? "unknown",
    oninput: ({ target }) => person.answer(name, target.value.trim() || undefined),
  });
}

function oneOf({ name, values }, id) {
  return el(
    "select",
    { id, "data-key": name, onchange: ({ target }) => person.answer(name, target.value || undefined) },
    el("option", { value: "" }, "unknown"),
    values.map((value) => el("option", { value, selected: value === person.told.get(name) }, value)),
  );
}

const option = (type, name, text, checked, onchange) =>
  el("label", {}, el("input", { type, name, checked, onchange, "data-key": `${name}:${text}` }), el("span", {}, text));

function yesOrNo({ name }, id) {
  const answers = [["yes", true], ["no", false], ["unknown", undefined]];
  return el(
    "div.segments",
    { role: "radiogroup", "aria-labelledby": `${id}-label` },
    answers.map(([text, value]) =>
      option("radio", id, text, (person.told.get(name) ?? undefined) === value, () => person.answer(name, value)),
    ),
  );
}

/** Nothing ticked is unknown; an empty set takes "none of these". */
function several({ name, values }, id) {
  const told = person.told.get(name);
  const ticked = (label) => label.firstChild.checked;
  const chips = values.map((value) =>
    option("checkbox", id, value, told?.includes(value), () => {
      const chosen = values.filter((_, at) => ticked(chips[at]));
      none.firstChild.checked = false;
      person.answer(name, chosen.length ? chosen : undefined);
    }),
  );
  const none = option("checkbox", id, "none of these", told?.length === 0, () => {
    for (const chip of chips) chip.firstChild.checked = false;
    person.answer(name, ticked(none) ? [] : undefined);
  });
  return el("div.chips", { role: "group", "aria-labelledby": `${id}-label` }, chips, none);
}

/** Beside its field where it has one. Without a refusal, clears the last. */
export function showFault(refusal) {
  for (const [name, field] of fields) {
    const message = name === refusal?.field ? refusal.message.replace(`${name}: `, "") : "";
    field.lastChild.textContent = message;
    field.children[1].setAttribute("aria-invalid", Boolean(message));
  }
  byId("profile-fault").textContent = refusal && !fields.has(refusal.field) ? refusal.message : "";
}

/** What the profile holds beyond attributes, each with a way to take it back. */
export function drawStatements(history = []) {
  const { is = [], is_not = [], prefers = {}, ...rest } = person.profile;
  const ratings = Object.entries(prefers).flatMap(([facet, rated]) => Object.entries(rated).map((each) => [facet, ...each]));
  const statements = [
    ...is.map((name) => [`is ${name}`, () => person.toggle("is", name)]),
    ...is_not.map((name) => [`is not ${name}`, () => person.toggle("is_not", name)]),
    ...ratings
      .filter(([, , rating]) => rating !== undefined)
      .map(([facet, value, rating]) => [`${facet}: ${value} = ${rating}`, () => person.rate(facet, value)]),
    ...history.map(({ key, name, opinion }) => [`${opinion} ${name}`, () => person.unjudge(key)]),
    ...Object.entries(rest)
      .filter(([key, value]) => !fields.has(key) && (key !== "history" || (!history.length && Object.keys(value).length)))
      .map(([key, value]) => [`${key}: ${JSON.stringify(value)}`, () => person.set(key)]),
  ];
  const chip = ([text, onclick]) => el("button.statement", { onclick, "data-key": text, "aria-label": `Take back: ${text}` }, el("span", {}, text), "✕");
  fill(byId("statements"), statements.length > 0 && [el("h3", {}, "The person also says"), statements.map(chip)]);
}

export function drawQuestion(question) {
  byId("question").hidden = !question;
  if (!question) return;
  const goTo = () => fields.get(question.attribute)?.querySelector("input, select").focus();
  const answer = ([text, adds]) => el("button", { "data-key": text, onclick: () => person.add(adds) }, text);
  fill(
    byId("question"),
    el("h3", {}, "Worth asking next"),
    question.options ? el("strong", {}, question.text) : el("button.link", { onclick: goTo, "data-key": "go" }, question.text),
    el("p", { title: question.reason }, question.reason),
    question.options && el("div.actions", {}, Object.entries(question.options).map(answer)),
  );
}
