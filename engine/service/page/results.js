// Beliefs as bars, and the recommended items.

import { about, byId, el, empty, figure, fill, own, roving } from "./dom.js";
import { person } from "./person.js";

const NOTABLE = 0.1; // a belief that comes from the history alone
const MOST_UNRATED = 8; // of one facet; the rest can be typed into "Why not…"

export function drawBeliefs(facets, { beliefs, forbidden, corrected_beliefs: corrected }) {
  const groups = facets.map(({ name, values }) => {
    const belief = (value) => own(own(beliefs, name), value) ?? 0;
    const banned = new Set(own(forbidden, name));
    const moved = (value) => corrected && (own(own(corrected, name), value) ?? 0);
    const hasBar = (value) => belief(value) || banned.has(value) || Math.abs(moved(value)) >= NOTABLE;
    const held = values.filter(hasBar).sort((a, b) => belief(b) - belief(a));
    const unrated = values.filter((value) => !hasBar(value));
    const chip = (value) => el("button.unrated", { ...about("belief", `${name}.${value}`), title: "No belief" }, value);
    const more = unrated.length > MOST_UNRATED && el("span.hint", {}, `and ${unrated.length - MOST_UNRATED} more`);
    return el(
      "div.facet",
      {},
      el("h3", {}, el("button", about("facet", name), name)),
      held.map((value) => bar(name, value, belief(value), banned.has(value), moved(value))),
      unrated.length > 0 && el("div.rest", {}, unrated.slice(0, MOST_UNRATED).map(chip), more),
    );
  });
  byId("scale").textContent = corrected ? "dislikes · likes · ◆ with the history" : "dislikes · likes";
  fill(byId("beliefs"), groups.length ? groups : empty("No facet is declared."));
}

function bar(facet, value, belief, banned, corrected) {
  const length = el(belief < 0 ? "i.dislike" : "i.like");
  length.style.width = `${Math.abs(belief) * 50}%`;
  const moved = corrected !== undefined && el("i.corrected", { title: `With the history: ${figure(corrected)}` });
  if (moved) moved.style.left = `${50 + corrected * 50}%`;
  return el(
    banned ? "button.belief.banned" : "button.belief",
    about("belief", `${facet}.${value}`),
    el("span.name", { title: value }, value),
    el("span.track", {}, length, moved),
    el("span.number", {}, banned ? "banned" : figure(belief)),
  );
}

export function drawItems(hasItems, { recommendations = [], unchecked = [] }) {
  const row = ({ item, name, score, source, why }, at) =>
    el(
      "button.item",
      about("item", item),
      el("span.rank", {}, at + 1),
      el("span.name", { title: name }, name),
      el("span.source", { title: "The source that speaks most for it" }, source),
      el("span.number", { title: "Its score" }, figure(score)),
      el("span.reason", { title: why }, why),
    );
  const none = hasItems
    ? "No item is left for this person. Type one into “Why not…” to see the cause."
    : "There is no catalogue. Name one under data: items:, or start with --items FILE.";
  byId("sources").hidden = !hasItems;
  const caveats = unchecked.map((condition) => el("p.hint.unchecked", {}, `Not checked: ${condition}`));
  fill(byId("items"), recommendations.length ? recommendations.map(row) : empty(none), caveats);
}

let ratings = {};

/** A button for each opinion, which puts the item in the person's history. */
export const opinions = (item) =>
  Object.entries(ratings).map(([text, rating]) =>
    el("button.opinion", { "data-key": text, onclick: () => person.judge(item, rating, ratings.like) }, text),
  );

export function drawNextItem(asked) {
  byId("next-item").hidden = !asked?.item;
  ratings = asked?.ratings ?? ratings;
  if (!asked?.item) return;
  const name = el("button.link", about("item", asked.item), asked.name);
  fill(byId("next-item"), el("h3", {}, "Worth asking about: ", name), el("div.actions", {}, opinions(asked.item)));
}

roving(byId("beliefs"));
roving(byId("items"));
