// The screen for one question.
import { facts, picture } from "./card.js";
import { button, el, setup, word } from "./dom.js";

const MOST_BUTTONS = 16; // more single choices go into a list
const NAMED = { "aria-labelledby": "heading", "aria-describedby": "about problem" };

/** Each control is its elements and `read`, which gives the answer, or null if there is none yet. */
function buttons(question, draft, send) {
  const choice = ({ id, label }) =>
    button("choice", label, () => send({ choices: [id] }), { "aria-current": draft.choices?.includes(id) && "true" });
  return { elements: el("div.choices", { role: "group", ...NAMED }, question.choices.map(choice)) };
}

function list(question, draft) {
  const option = ({ id, label }) => el("option", { value: id, selected: draft.choices?.includes(id) }, label);
  const select = el("select", NAMED, new Option(word("choose"), ""), question.choices.map(option));
  return { elements: select, read: () => (select.value ? { choices: [select.value] } : null) };
}

function textField(question, draft, attributes) {
  const type = question.field === "date" ? "date" : "text";
  // A phone's keypad for numbers has no minus.
  const inputmode = question.field === "number" && !question.signed && "decimal";
  return el("input", { type, inputmode, value: draft.text, maxlength: setup.longestText, autocomplete: "off", ...attributes });
}

function field(question, draft) {
  const known = el("datalist", { id: "known" }, question.choices.map(({ label }) => new Option(label)));
  const input = textField(question, draft, { ...NAMED, list: question.choices.length > 0 && "known" });
  return { elements: [input, known], read: () => (input.value.trim() ? { text: input.value } : null) };
}

function checkboxes(question, draft) {
  const box = (value, checked) => el("input", { type: "checkbox", value, checked });
  const boxes = question.choices.map(({ id }) => box(id, draft.choices?.includes(id)));
  const none = box("none", draft.choices?.length === 0 && !draft.text);
  const other = question.field && textField(question, draft, boxes.length ? {} : NAMED);
  const labels = [...boxes.map((each, at) => [each, question.choices[at].label]), [none, word("none")]];
  const choices = el("div.choices.several", {}, labels.map((parts) => el("label.choice", {}, parts)));
  const typed = other && (boxes.length ? el("label.other", {}, word("other"), other) : other);
  const oninput = ({ target }) => {
    if (target !== none) return void (none.checked = false);
    for (const each of boxes) each.checked = false;
    if (other) other.value = "";
  };
  const read = () => {
    const answer = { choices: boxes.filter((each) => each.checked).map((each) => each.value), text: other?.value.trim() ?? "" };
    return answer.choices.length || answer.text || none.checked ? answer : null;
  };
  const elements = el("div.stack", { role: "group", ...NAMED, oninput }, boxes.length ? [choices, typed] : [typed, choices]);
  return { elements, read };
}

function progressBar({ done, left }) {
  const total = done + Math.max(left, 1);
  const text = word("progress", { number: done + 1, total });
  return el("div.progress", {}, el("span", { id: "progress" }, text), el("progress", { max: total + 1, value: done + 1, "aria-hidden": "true" }));
}

export function showProblem(text) {
  document.getElementById("problem").textContent = text;
  const control = document.querySelector("form input, form select");
  if (control?.type !== "checkbox") control?.setAttribute("aria-invalid", "true");
  control?.focus();
}

/** `actions` has `answer`, and may have `back` and `finish`. Without `progress`, an answer is being changed. */
export function questionScreen(question, draft, progress, actions) {
  const send = (answer) => actions.answer({ question: question.id, ...answer });
  const single = question.choices.length > MOST_BUTTONS ? list : buttons;
  const { elements, read } = (question.several ? checkboxes : question.field ? field : single)(question, draft, send);
  const onsubmit = (event) => {
    event.preventDefault();
    const answer = read();
    if (answer) send(answer);
    else showProblem(word("missing"));
  };
  // What is filled in counts, although "Next" was not pressed.
  const finish = (answer = read?.()) => actions.finish(answer && { question: question.id, ...answer });
  const about = [question.description, question.hint].filter(Boolean).join(" ");
  const optional = question.optional && el("span.badge", {}, word("optional"));
  return el(
    "form.question",
    { onsubmit, novalidate: true },
    progress && progressBar(progress),
    el("h2", { id: "heading", tabindex: -1, "aria-describedby": progress && "progress" }, question.text, optional && " ", optional),
    el("p.quiet", { id: "about" }, about),
    question.item && el("div.pictured", {}, picture(question.item), facts(question.item)),
    elements,
    el("p.problem", { id: "problem", role: "alert" }),
    read && el("button.primary", { type: "submit" }, word(progress ? "next" : "save")),
    el(
      "div.steps",
      {},
      actions.back && button("plain.back", word("back"), actions.back),
      button("plain.skip", word(question.optional ? "decline" : "skip"), () => send({})),
    ),
    el(
      "div.aside",
      {},
      el("details", {}, el("summary", {}, word("why")), el("p", {}, question.why)),
      actions.finish && button("link", word("finish"), finish),
    ),
  );
}
