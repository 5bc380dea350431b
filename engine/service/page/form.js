// The profile form. A control is {element, show(attribute, value)}, and lasts as long as its kind stays the same.

import { arrange, byId, el, empty, own, setText, whenChanged } from "./dom.js";
import { answer } from "./person.js";

let fields = new Map();
let made = 0;

const CONTROLS = { text: typed, date: typed, select: oneOf, radios: yesOrNo, chips: several };

export function drawForm({ outline, profile, reading }) {
  arrangeFields(outline.attributes);
  for (const attribute of outline.attributes) {
    const { name } = attribute;
    fields.get(name).show(attribute, own(profile, name) ?? null, own(reading.faults, name), own(reading.hints, name));
  }
}

export const focusField = (name) => fields.get(name)?.element.querySelector("input, select").focus();

const arrangeFields = whenChanged((attributes) => {
  const kept = ({ name, control }) => fields.get(name)?.control === control && fields.get(name);
  fields = new Map(attributes.map((each) => [each.name, kept(each) || field(each, `field-${made++}`)]));
  const elements = [...fields.values()].map(({ element }) => element);
  arrange(byId("form"), elements.length ? elements : [empty("No attribute is declared.")]);
});

function field(first, id) {
  const control = CONTROLS[first.control](first, id);
  const message = el("p.message", { id: `${id}-message`, role: "alert" });
  const label = el("label", { id: `${id}-label`, for: id }, first.name.split(/(?<=_)/).map((word) => [word, el("wbr")]));
  const element = el(first.control === "chips" ? "div.field.wide" : "div.field", {}, label, control.element, control.list, message);
  control.element.setAttribute("aria-describedby", message.id);
  const show = whenChanged((attribute, value, fault, hint) => {
    control.show(attribute, value);
    element.title = attribute.ask || attribute.description;
    control.element.setAttribute("aria-invalid", Boolean(fault));
    message.classList.toggle("fault", Boolean(fault));
    setText(message, fault ?? hint ?? "");
  });
  return { element, show, control: first.control };
}

/** Sent as typed: the server reads it as it would read any profile. */
function typed({ name, control }, id) {
  const oninput = ({ target }) => answer(name, target.value || null);
  const element = el("input", { id, type: control, "data-key": name, oninput });
  const list = el("datalist", { id: `${id}-values` });
  const declare = whenChanged(({ type, min, max, values }) => {
    const range = min !== undefined && max !== undefined ? `${min} to ${max}` : "unknown";
    element.placeholder = { number: range, event: "0 times", set: "one, another" }[type] ?? "unknown";
    element.inputMode = type === "event" || min >= 0 ? "decimal" : ""; // that keypad has no minus
    list.replaceChildren(...values.map((value) => el("option", { value })));
    if (values.length) element.setAttribute("list", list.id);
  });
  function show(attribute, value) {
    declare(attribute);
    const text = Array.isArray(value) ? value.join(", ") || "none" : `${value ?? ""}`;
    if (element.value !== text) element.value = text;
  }
  return { element, list, show };
}

function oneOf({ name }, id) {
  const element = el("select", { id, "data-key": name, onchange: () => answer(name, element.value || null) });
  const declare = whenChanged(({ values }) =>
    element.replaceChildren(el("option", { value: "" }, "unknown"), ...values.map((value) => el("option", { value }, value))),
  );
  function show(attribute, value) {
    declare(attribute);
    element.value = value ?? "";
  }
  return { element, show };
}

const option = (type, name, text, onchange) => el("label", {}, el("input", { type, name, onchange }), el("span", {}, text));

function yesOrNo({ name }, id) {
  const answers = [["yes", true], ["no", false], ["unknown", null]];
  const options = answers.map(([text, value]) => option("radio", id, text, () => answer(name, value)));
  return {
    element: el("div.segments", { role: "radiogroup", "aria-labelledby": `${id}-label` }, options),
    show: (_, told) => answers.forEach(([, value], at) => (options[at].firstChild.checked = told === value)),
  };
}

/** Nothing ticked is unknown; an empty set takes "none of these". */
function several({ name }, id) {
  const element = el("div.chips", { role: "group", "aria-labelledby": `${id}-label` });
  const none = option("checkbox", id, "none of these", ({ target }) => answer(name, target.checked ? [] : null));
  let chips = new Map();
  function onchange() {
    const chosen = [...chips.keys()].filter((value) => chips.get(value).firstChild.checked);
    answer(name, chosen.length ? chosen : null);
  }
  function show({ values }, told) {
    chips = new Map(values.map((value) => [value, chips.get(value) ?? option("checkbox", id, value, onchange)]));
    arrange(element, [...chips.values(), none]);
    for (const [value, chip] of chips) chip.firstChild.checked = Array.isArray(told) && told.includes(value);
    none.firstChild.checked = told?.length === 0;
  }
  return { element, show };
}

byId("form").onsubmit = (event) => event.preventDefault();
