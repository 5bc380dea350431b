// With a store: what happened. Visits and rates over time, and each written rating beside the evidence.

import { bars, lines } from "./charts.js";
import { byId, counted, el, empty, figure, fill, pill, whenChanged } from "./dom.js";
import { current } from "./requests.js";
import { state, update } from "./state.js";

const MOST_SHOWN = 12; // rows of a table, until the rest are asked for
const SECONDS = { minute: 60, hour: 3600, day: 86_400, week: 604_800 };
const FINDINGS = { against: "speaks against it", for: "agrees", unclear: "cannot tell yet" };

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
const percent = (share) => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);
const ratesOf = ({ answers, followed }, kind) => answers.map((count, at) => (count ? followed[kind][at] / count : null));
const rateOf = ({ answers, followed }, kind) => sum(followed[kind]) / sum(answers);
const ceiling = (rates) => Math.max(0.01, Math.ceil(100 * Math.max(...rates.flat())) / 100);
const choose = (changes) => update({ activity: { ...state.activity, ...changes } });

export function drawActivity({ health, activity, trouble, expanded }) {
  const away = health.store === "away";
  pill("activity-pill", away ? "bad" : "", health.store ? (away ? "The store does not answer" : "What happened") : "");
  const dialog = byId("activity");
  if (dialog.open !== activity.open) activity.open ? dialog.showModal() : dialog.close();
  const reply = current("activity");
  const waiting = reply?.error ?? (trouble.activity === "failed" ? "The store does not answer. Trying again." : "Reading the store…");
  if (activity.open) drawBody(reply?.data ?? waiting, activity.kind, expanded);
}

/** Text in place of the data says why there is none. */
const drawBody = whenChanged((data, chosen, expanded) => {
  const kinds = data.kinds ?? [];
  const kind = kinds.includes(chosen) ? chosen : kinds[0];
  byId("activity-kind").hidden = kinds.length < 2;
  fill(byId("activity-kind"), kinds.map((name) => el("option", { value: name, selected: name === kind }, name)));
  if (typeof data === "string") return fill(byId("activity-body"), empty(data));
  if (!data.periods.length) return fill(byId("activity-body"), empty("No answer was given in that time. /v1/recommend logs each one."));
  const time = timeAxis(data);
  fill(
    byId("activity-body"),
    el("p.verdict", { "data-outcome": data.outcome }, data.verdict),
    el("div.charts", {}, visits(data, time), kind ? rates(data, kind, time) : empty("No event has been reported yet.")),
    time.marks.length > 0 && el("p.hint", {}, "A dashed line marks a change of the knowledge or of the variant. Each starts a new comparison."),
    el("div.tables", {}, stereotypes(data, kind, time, expanded), ratings(data.ratings, expanded)),
  );
});

function timeAxis({ periods, unit, edits }) {
  const style = SECONDS[unit] < SECONDS.day ? { weekday: "short", hour: "2-digit", minute: "2-digit" } : { day: "numeric", month: "short", timeZone: "UTC" };
  const place = (moment) => (Date.parse(moment) - Date.parse(periods[0])) / 1000 / SECONDS[unit];
  return { labels: periods.map((each) => new Date(each).toLocaleString("en-GB", style)), marks: edits.map(place).filter((at) => at > 0) };
}

function chart(title, keys, top, drawing, { labels }) {
  const key = ({ tone, text }) => el(`span.key.${tone}`, {}, text);
  const ends = el("div.ends.hint", {}, el("span", {}, labels[0]), el("span", {}, labels.length > 1 && labels.at(-1)));
  const scale = el("div.scale.hint", {}, el("span", {}, top), el("span", {}, "0"));
  return el("figure", {}, el("figcaption", {}, el("h3", {}, title), keys.map(key)), scale, drawing, ends);
}

const toneOf = ({ name }) => `version-${name}`;

function visits({ versions, unit }, time) {
  const title = `Visits per ${unit}`;
  const top = Math.max(...time.labels.map((_, at) => sum(versions.map(({ answers }) => answers[at]))));
  const tips = time.labels.map((label, at) => `${label}: ${versions.map(({ name, answers }) => `${name} ${answers[at]}`).join(", ")}`);
  const series = versions.map((each) => ({ tone: toneOf(each), values: each.answers, text: `${each.name}: ${counted(sum(each.answers), "visit")}` }));
  return chart(title, series, top.toLocaleString("en"), bars(title, series, top, tips, time.marks), time);
}

function rates({ versions }, kind, time) {
  const title = `Visits with “${kind}”`;
  const series = versions.map((each) => ({ tone: toneOf(each), name: each.name, values: ratesOf(each, kind), text: each.name }));
  const tips = time.labels.map((label, at) => `${label}: ${series.map(({ name, values }) => `${name} ${percent(values[at])}`).join(", ")}`);
  const top = ceiling(series.map(({ values }) => values));
  return chart(title, series, `${Math.round(100 * top)}%`, lines(title, series, top, tips, time.marks), time);
}

/** `row` makes the cells of each of `all`. */
function table(id, title, hint, headers, all, row, expanded) {
  const shown = expanded.includes(id) ? all : all.slice(0, MOST_SHOWN);
  const onclick = () => update({ expanded: [...expanded, id] });
  const cells = (tag, texts) => el("tr", {}, texts.map((each) => el(tag, {}, each)));
  return el(
    "section",
    { id },
    el("h3", {}, title),
    el("p.hint", {}, hint),
    all.length ? el("table", {}, cells("th", headers), shown.map((each) => cells("td", row(each)))) : empty("Nothing to show yet."),
    all.length > shown.length && el("button.link.more", { onclick }, `${all.length - shown.length} more`),
  );
}

function stereotypes(data, kind, { labels }, expanded) {
  const top = kind && ceiling(data.stereotypes.map((each) => ratesOf(each, kind)));
  const row = (each) => {
    const known = [each.name ?? "(none fits)", sum(each.answers).toLocaleString("en")];
    if (!kind) return known;
    const values = ratesOf(each, kind);
    const tips = labels.map((label, at) => `${label}: ${percent(values[at])} of ${each.answers[at]}`);
    return [...known, percent(rateOf(each, kind)), lines(`${known[0]} over time`, [{ tone: "plain", values }], top, tips)];
  };
  const headers = ["stereotype", "visits", ...(kind ? [kind, "over time"] : [])];
  return table("activity-stereotypes", "By stereotype", "A visit counts for each stereotype that was active, in either version.", headers, data.stereotypes, row, expanded);
}

function ratings(all, expanded) {
  const order = Object.keys(FINDINGS);
  const sorted = all.toSorted((a, b) => order.indexOf(a.finding) - order.indexOf(b.finding) || b.shown - a.shown);
  const row = ({ stereotype, facet, value, rating, shown, chosen, other_rate, finding }) => [
    [el("b", {}, stereotype), ` ${facet}: ${value}`],
    (rating > 0 ? "+" : "") + figure(rating, 1),
    shown >= 1 ? [percent(chosen / shown), el("span.hint", {}, ` of ${Math.round(shown).toLocaleString("en")}`)] : "never shown",
    percent(other_rate),
    el(`span.tag.${{ against: "ban", for: "good", unclear: "plain" }[finding]}`, {}, FINDINGS[finding]),
  ];
  const hint = "How often a stereotype’s people chose an item with that value when it was shown, and how often another item; since the store began. grundy tune --store proposes new numbers.";
  return table("activity-ratings", "Written ratings and the evidence", hint, ["rating", "written", "chosen", "other items", "the evidence"], sorted, row, expanded);
}

byId("activity-pill").onclick = () => choose({ open: true, asked: Date.now() });
byId("activity-refresh").onclick = () => choose({ asked: Date.now() });
byId("activity-close").onclick = byId("activity").onclose = () => choose({ open: false });
byId("activity-days").onchange = ({ target }) => choose({ days: Number(target.value) });
byId("activity-kind").onchange = ({ target }) => choose({ kind: target.value });
