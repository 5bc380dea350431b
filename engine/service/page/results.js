// Beliefs as bars, and the recommended items.

import { about, byId, el, empty, figure, fill, own, roving } from "./dom.js";

const MOST_UNRATED = 8; // of one facet; the rest can be typed into "Why not…"

export function drawBeliefs(facets, { beliefs, forbidden }) {
  const groups = facets.map(({ name, values }) => {
    const belief = (value) => own(own(beliefs, name), value) ?? 0;
    const banned = new Set(own(forbidden, name));
    const held = values.filter((value) => belief(value) || banned.has(value)).sort((a, b) => belief(b) - belief(a));
    const unrated = values.filter((value) => !belief(value) && !banned.has(value));
    const chip = (value) => el("button.unrated", { ...about("belief", `${name}.${value}`), title: "No belief" }, value);
    const more = unrated.length > MOST_UNRATED && el("span.hint", {}, `and ${unrated.length - MOST_UNRATED} more`);
    return el(
      "div.facet",
      {},
      el("h3", {}, el("button", about("facet", name), name)),
      held.map((value) => bar(name, value, belief(value), banned.has(value))),
      unrated.length > 0 && el("div.rest", {}, unrated.slice(0, MOST_UNRATED).map(chip), more),
    );
  });
  fill(byId("beliefs"), groups.length ? groups : empty("No facet is declared."));
}

function bar(facet, value, belief, banned) {
  const length = el(belief < 0 ? "i.dislike" : "i.like");
  length.style.width = `${Math.abs(belief) * 50}%`;
  return el(
    banned ? "button.belief.banned" : "button.belief",
    about("belief", `${facet}.${value}`),
    el("span.name", { title: value }, value),
    el("span.track", {}, length),
    el("span.number", {}, banned ? "banned" : figure(belief)),
  );
}

export function drawItems(hasCatalogue, { recommendations }) {
  const row = ({ item, name, score, reason }, at) =>
    el(
      "button.item",
      about("item", item),
      el("span.rank", {}, at + 1),
      el("span.text", {}, el("span.name", {}, name), el("span.reason", { title: reason }, reason.replace(/^because of /, ""))),
      el("span.number", {}, figure(score)),
    );
  const none = hasCatalogue
    ? "Every item is withheld from this person. Type one into “Why not…” to see the cause."
    : "There is no catalogue. Name one under data: items:, or start with --items FILE.";
  fill(byId("items"), recommendations.length ? recommendations.map(row) : empty(none));
}

roving(byId("beliefs"));
roving(byId("items"));
