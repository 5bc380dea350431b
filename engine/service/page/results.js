// The results: a summary, beliefs as bars, and the recommended items.

import { about, byId, chance, counted, el, empty, figure, fill, own, roving, whenChanged } from "./dom.js";
import { update } from "./state.js";

const NOTABLE = 0.1; // a belief that comes from the history alone
const MOST_UNRATED = 8; // of one facet, until the rest are asked for

export function drawResults({ outline, view, expanded }) {
  if (!view) return;
  drawSummary(view);
  drawBeliefs(outline.facets, view, expanded);
  drawItems(outline.items !== null, view);
}

const shareOf = ({ count, items }) => `${count.toLocaleString("en")} of ${counted(items, "item")}`;

/** What must never be out of view. */
const drawSummary = whenChanged(({ stereotypes, forbidden, withheld }) => {
  const active = Object.entries(stereotypes).map(([name, probability]) =>
    el("button.tag", about("stereotype", name), name, probability < 1 && el("small", {}, ` ${chance(probability)}`)),
  );
  const bans = Object.entries(forbidden).flatMap(([facet, values]) =>
    values.map((value) => el("button.tag.ban", about("belief", `${facet}.${value}`), `${facet}: ${value}`)),
  );
  const row = (title, tags) => el("div", {}, el("h2", {}, title), tags.length ? tags : el("span.hint", {}, "none"));
  const unreadable = withheld?.groups.some(({ kind }) => kind === "unreadable");
  const onclick = () => byId("withheld").focus();
  const items = withheld?.count > 0 && el(unreadable ? "button.tag.doubt" : "button.tag.plain", { onclick, "data-key": "withheld" }, shareOf(withheld));
  fill(byId("summary"), row("Banned", bans), items && row("Withheld", [items]), row("Active", active));
});

const drawBeliefs = whenChanged((facets, { beliefs, forbidden, corrected_beliefs: corrected }, expanded) => {
  const groups = facets.map(({ name, values }) => {
    const belief = (value) => own(own(beliefs, name), value) ?? 0;
    const banned = new Set(own(forbidden, name));
    const moved = (value) => corrected && (own(own(corrected, name), value) ?? 0);
    const hasBar = (value) => belief(value) || banned.has(value) || Math.abs(moved(value)) >= NOTABLE;
    const held = values.filter(hasBar).sort((a, b) => belief(b) - belief(a));
    const unrated = values.filter((value) => !hasBar(value));
    const chip = (value) => el("button.unrated", { ...about("belief", `${name}.${value}`), title: "No belief" }, value);
    const shown = expanded.includes(`facet:${name}`) ? unrated : unrated.slice(0, MOST_UNRATED);
    const expand = { onclick: () => update({ expanded: [...expanded, `facet:${name}`] }), "data-key": `belief:${name}.${unrated[shown.length]}` };
    const more = unrated.length > shown.length && el("button.unrated.link", expand, `and ${unrated.length - shown.length} more`);
    return el(
      "div.facet",
      {},
      el("h3", {}, el("button", about("facet", name), name)),
      held.map((value) => bar(name, value, belief(value), banned.has(value), moved(value))),
      unrated.length > 0 && el("div.rest", {}, shown.map(chip), more),
    );
  });
  byId("scale").textContent = corrected ? "dislikes · likes · ◆ with the history" : "dislikes · likes";
  fill(byId("beliefs"), groups.length ? groups : empty("No facet is declared."));
});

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

const drawItems = whenChanged((hasItems, { recommendations = [], unchecked = [], withheld }) => {
  const row = ({ item, name, score, source, why }, at) =>
    el(
      "button.item",
      about("item", item),
      el("span.rank", {}, at + 1),
      el("span.name", {}, name),
      el("span.number", { title: "Its score" }, figure(score)),
      el("span.reasons", { title: why }, el("span.source", { title: "The source that speaks most for it" }, source), el("span.reason", {}, why)),
    );
  const none = hasItems
    ? "No item is left for this person. Type one into “Why not…” to see the cause."
    : "There is no catalogue. Name one under data: items:, or start with --items FILE.";
  byId("sources").hidden = !hasItems;
  const caveats = unchecked.map((condition) => el("p.hint.unchecked", {}, `Not checked: ${condition}`));
  fill(byId("items"), recommendations.length ? recommendations.map(row) : empty(none), caveats, withheld?.count > 0 && withheldItems(withheld));
});

function withheldItems(withheld) {
  const group = ({ kind, text }) => el(kind === "unreadable" ? "li.doubt" : "li", {}, text);
  return el("div", { id: "withheld", tabindex: -1 }, el("h3", {}, `Withheld: ${shareOf(withheld)}`), el("ul", {}, withheld.groups.map(group)));
}

roving(byId("summary"));
roving(byId("beliefs"));
roving(byId("items"));
