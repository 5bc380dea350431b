// The screen with the suggestions, what was left out, and the answers to change.
import { card } from "./card.js";
import { button, el, unseen, word } from "./dom.js";

const section = (title, content) => el("section", {}, el("h2", {}, word(title)), content);

/** `change` is the last verdict, while it can be undone: its `text`, and the `place` of its card. */
export function suggestionsScreen(reply, answers, change, actions) {
  const isAnswered = ({ id }) => answers.some((each) => each.question === id && (each.choices || each.text));
  const editButton = (question) =>
    question &&
    button("link", [word(isAnswered(question) ? "change" : "answer"), unseen(`: ${question.text}`)], () => actions.edit(question));
  const notice = ({ text, question }) => el("li", {}, el("span", {}, text), editButton(question));
  const suggestion = (item, place) => {
    const verdict = (kind) => button("plain", [word(kind), unseen(`: ${item.name}`)], () => actions.judge(item, kind, place));
    const why = el("ul.why", {}, item.why.map((sentence) => el("li", {}, sentence)));
    return card(item, () => actions.open(item), why, el("div.verdicts", {}, verdict("like"), verdict("dislike")));
  };
  const cards = reply.suggestions.map(suggestion);
  // It stands where the card stood, and so where the visitor is looking.
  if (change) cards.splice(change.place, 0, el("li.change", { id: "change", tabindex: -1 }, el("span", {}, change.text), button("link", word("undo"), actions.undo)));
  const row = ({ question, said }) =>
    el("li", {}, el("span", {}, el("span.quiet", {}, question.text), " ", el(said ? "strong" : "em", {}, said ?? word("skipped"))), editButton(question));
  return el(
    "div.results",
    {},
    el("h2", { id: "heading", tabindex: -1 }, word("suggestions")),
    reply.unchecked.length > 0 && el("ul.rows.warning", {}, reply.unchecked.map(notice)),
    reply.tastes.length > 0 && el("ul.rows", {}, reply.tastes.map((taste) => el("li", {}, taste))),
    reply.suggestions.length + reply.tastes.length === 0 && el("p", {}, word("empty")),
    cards.length > 0 && el("ul.cards", { id: "suggestions" }, cards),
    actions.more && button("plain.more", word("more"), actions.more),
    reply.liked.length > 0 && section("liked", el("ul.cards", {}, reply.liked.map((item) => card(item, () => actions.open(item))))),
    reply.further.length > 0 && section("further", el("ul.rows", {}, reply.further.map((question) => notice({ text: question.text, question })))),
    reply.left_out.length > 0 && section("leftOut", el("ul.rows", {}, reply.left_out.map(notice))),
    reply.review.length > 0 && section("answers", el("ul.rows.review", {}, reply.review.map(row))),
    el("div.steps", {}, actions.resume && button("plain", word("resume"), actions.resume), button("plain", word("restart"), actions.restart)),
  );
}
