// The question and the item that are most worth asking about. They take no answer while they may be out of date.

import { about, byId, el, fill, whenChanged } from "./dom.js";
import { focusField } from "./form.js";
import { add, judge } from "./person.js";
import { current } from "./requests.js";
import { state, update } from "./state.js";

const DOUBLE_CLICK = 450; // milliseconds

export function drawPrompts({ replies, skipped, outline, justAnswered }) {
  drawQuestion(replies.question?.data, skipped.length);
  drawItem(outline.items && replies.item?.data);
  for (const [id, name] of [["question", "question"], ["next-item", "item"]]) {
    for (const each of byId(id).querySelectorAll(".actions button")) each.ariaDisabled = justAnswered || !current(name)?.data;
  }
}

function answerButton(text, act) {
  function onclick({ currentTarget, detail }) {
    if (currentTarget.ariaDisabled === "true" || detail > 1) return;
    update({ justAnswered: true });
    setTimeout(() => update({ justAnswered: false }), DOUBLE_CLICK);
    act();
  }
  return el("button.answer", { "data-key": text, onclick }, text);
}

const drawQuestion = whenChanged((reply, skips) => {
  const question = reply?.question;
  byId("question").hidden = !reply;
  const again = skips > 0 && answerButton(`Ask the ${skips} skipped again`, () => update({ skipped: [] }));
  if (!question) return fill(byId("question"), el("h3", {}, "No question is left."), el("div.actions", {}, again));
  const { key, text, reason, attribute, options = {} } = question;
  const skip = () => update({ skipped: [...state.skipped, key] });
  fill(
    byId("question"),
    el("h3", {}, "Worth asking next"),
    attribute ? el("button.link", { onclick: () => focusField(attribute), "data-key": "go" }, text) : el("strong", {}, text),
    el("p", { title: reason }, reason),
    el("div.actions", {}, Object.entries(options).map(([label, adds]) => answerButton(label, () => add(adds))), answerButton("Skip", skip)),
  );
});

/** A button for each opinion, which puts the item in the person's history. */
export function opinions(item) {
  const ratings = state.replies.item?.data?.ratings ?? {};
  return Object.entries(ratings).map(([text, rating]) => answerButton(text, () => judge(item, rating, ratings.like)));
}

const drawItem = whenChanged((reply) => {
  byId("next-item").hidden = !reply?.item;
  if (!reply?.item) return;
  const name = el("button.link", about("item", reply.item), reply.name);
  fill(byId("next-item"), el("h3", {}, "Worth asking about: ", name), el("div.actions", {}, opinions(reply.item)));
});
