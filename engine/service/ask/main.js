// The visitors' page. Each action proposes a state, which is kept once the server has answered for it.
import { button, el, setup, word } from "./dom.js";
import { questionScreen, showProblem } from "./question.js";
import { FIRST_COUNT, blank, load, save, withAnswer } from "./state.js";
import { suggestionsScreen } from "./suggestions.js";

const PATIENCE = 20_000; // milliseconds
const [screen, failure, status] = ["screen", "failure", "status"].map((id) => document.getElementById(id));
const language = document.documentElement.lang;
const query = new URLSearchParams(location.search);
const context = Object.fromEntries([...query].filter(([key]) => key.startsWith("context.")).map(([key, value]) => [key.slice(8), value]));
const tellSite = (message) => parent !== window && parent.postMessage(message, "*");

let state = load();
let waiting = false;

async function post(path, body, options) {
  const response = await fetch(`ask/${path}`, { method: "POST", body: JSON.stringify({ secret: state.secret, ...body }), ...options });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response;
}

/** Tells the store of a click. It counts once, so it is safe to try again. */
function report(event, tries = 3) {
  post("event", event, { keepalive: true }).catch(({ status = 500 }) => {
    if (tries > 1 && status >= 429) setTimeout(report, 5000, event, tries - 1);
  });
}

/** `answered` is the question that the changes answer, and `undone` the item whose verdict they take back. */
async function propose(changes, { answered, change, focus = focusStart, undone } = {}) {
  if (waiting) return;
  const next = { ...state, ...changes };
  const { answers, finish, count } = next;
  let reply;
  screen.ariaBusy = waiting = true;
  try {
    const body = { language, context, answers, finish, count, undone };
    reply = await (await post("step", body, { signal: AbortSignal.timeout(PATIENCE) })).json();
  } catch (error) {
    console.error(error.message);
    return showFailure(error.status, () => propose(changes, { answered, change, focus, undone }));
  } finally {
    screen.ariaBusy = waiting = false;
  }
  failure.replaceChildren();
  if (reply.problem && reply.question.id === answered) return showProblem(reply.problem);
  const before = state.answers;
  save((state = { ...next, answers: reply.answers }));
  if (reply.question) showQuestion(reply);
  else showSuggestions(reply, change && { ...change, before });
  (reply.question && focus ? focusStart : focus)?.();
}

function showFailure(code, again) {
  const text = word(code === 429 || code === 503 ? "busy" : "failed");
  // Answers that are refused would be refused again.
  const restart = (code === 413 || code === 422) && state.answers.length > 0 && button("plain", word("restart"), () => propose(blank()));
  const retry = button("plain", word("retry"), again);
  failure.replaceChildren(el("div.failure", {}, el("span", {}, text), retry, restart));
  screen.querySelector(":scope > p")?.remove();
  retry.focus();
}

function focusStart() {
  // A lone field is named by the heading, so a screen reader says the question either way.
  (document.querySelector("form > input") ?? document.getElementById("heading")).focus({ preventScroll: true });
  scrollTo(0, 0);
  tellSite({ turned: true });
}

function show(content, isFirst = false) {
  screen.replaceChildren(content);
  status.textContent = "";
  document.body.classList.toggle("begun", !isFirst);
}

const draftOf = (id) => state.answers.find((each) => each.question === id) ?? state.drafts[id] ?? {};

const answer = (given, more) =>
  propose({ answers: withAnswer(state.answers, { ...given, language }), ...more }, { answered: given.question });

const finish = (given) => (given ? answer(given, { finish: true }) : propose({ finish: true }));

function showQuestion({ question, progress, problem }) {
  const last = state.answers.at(-1);
  const back = () =>
    propose({ answers: state.answers.slice(0, -1), drafts: { ...state.drafts, [last.question]: last } }, { undone: last.question });
  const actions = { answer, back: last && back, finish: !problem && finish };
  show(questionScreen(question, draftOf(question.id), progress, actions), !last);
  if (problem) showProblem(problem);
}

function showSuggestions(reply, change) {
  const tell = (item, event) => reply.answer && reply.suggestions.includes(item) && report({ answer: reply.answer, item: item.id, event });
  const focusCard = (place) => () => document.querySelectorAll("#suggestions h3")[place]?.focus();
  const count = Math.min(state.count + FIRST_COUNT, setup.mostSuggestions);
  const actions = {
    open: (item) => tell(item, "click"),
    judge: (item, kind, place) =>
      propose(
        { answers: withAnswer(state.answers, { question: item.id, choices: [reply.verdicts[kind]] }) },
        {
          change: { place, item: item.id, text: word(kind === "like" ? "kept" : "removed", { item: item.name }) },
          focus: () => document.getElementById("change").focus(),
        },
      ),
    undo: () => propose({ answers: change.before }, { focus: focusCard(change.place), undone: change.item }),
    more: reply.more && count > state.count && (() => propose({ count }, { focus: focusCard(reply.suggestions.length) })),
    edit(question) {
      const back = () => (showSuggestions(reply), focusStart());
      show(questionScreen(question, draftOf(question.id), null, { answer, back }));
      focusStart();
    },
    resume: state.finish && reply.questions_left && (() => propose({ finish: false })),
    restart: () => propose(blank()),
  };
  show(suggestionsScreen(reply, state.answers, change, actions));
  if (change) status.textContent = word("updated");
}

function showLanguages() {
  const nav = document.getElementById("languages");
  const others = Object.entries(setup.languages).filter(([tag]) => tag !== language);
  if (others.length === 0) return nav.remove();
  for (const [tag, name] of others) {
    const href = `?${new URLSearchParams({ ...Object.fromEntries(query), lang: tag })}`;
    nav.append(el("a", { href, lang: tag, hreflang: tag }, name));
  }
}

/** The site's colour, on which the text is black or white, whichever is easier to read. */
function useAccent(hex = "") {
  const channels = /^#?(\w\w)(\w\w)(\w\w)$/.exec(hex)?.slice(1).map((each) => parseInt(each, 16));
  if (!channels || channels.some(Number.isNaN)) return;
  const [red, green, blue] = channels.map((each) => (each / 255) ** 2.2);
  const { style } = document.documentElement;
  style.setProperty("--accent", `rgb(${channels})`);
  style.setProperty("--on-accent", 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 ? "#000" : "#fff");
}

showLanguages();
useAccent(query.get("accent") ?? "");
document.documentElement.classList.toggle("embedded", parent !== window);
new ResizeObserver(() => tellSite({ height: Math.ceil(document.body.getBoundingClientRect().height), title: document.title })).observe(document.body);
propose({}, { focus: null });
