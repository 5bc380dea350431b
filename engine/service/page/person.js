// Changing the person who is being tried, and keeping them in the address.

import { own } from "./dom.js";
import { state, update } from "./state.js";

const RIVALS = { is: "is_not", is_not: "is" };

const set = (changes) => update({ profile: { ...state.profile, ...changes }, finding: null });

export const replace = (profile, more = {}) =>
  update({ profile, skipped: [], notes: [], userFault: "", finding: null, ...more });

/** Null is unknown. For a user of the data, only null keeps the table from filling the gap again. */
export function answer(attribute, value) {
  if (value === null && !state.profile.user) takeBack([attribute]);
  else set({ [attribute]: value });
}

/** Removes what stands at a path such as ["prefers", "price", "low"] or ["is", "student"]. */
export const takeBack = (path) => update({ profile: without(state.profile, path), finding: null });

function without(whole, [step, ...rest]) {
  if (Array.isArray(whole)) return whole.filter((each) => each !== step);
  const { [step]: part, ...others } = whole ?? {};
  return rest.length ? { ...whole, [step]: without(part, rest) } : others;
}

const listed = (key) => [state.profile[key] ?? []].flat();

export const says = (key, stereotype) => listed(key).includes(stereotype);

/** Claims (is) or rejects (is_not) a stereotype, or takes that back. */
export function toggle(key, stereotype) {
  const others = (list) => without(listed(list), [stereotype]);
  set({ [RIVALS[key]]: others(RIVALS[key]), [key]: says(key, stereotype) ? others(key) : [...others(key), stereotype] });
}

export const rating = (facet, value) => own(own(state.profile.prefers, facet), value);

export function rate(facet, value, number) {
  const { prefers } = state.profile;
  set({ prefers: { ...prefers, [facet]: { ...own(prefers, facet), [value]: number } } });
}

/** Adds an item to the history; `like` is the rating that a plain list of liked items stands for. */
export function judge(item, number, like) {
  const told = state.profile.history ?? [];
  const rated = Array.isArray(told) ? Object.fromEntries(told.map((each) => [each, like])) : told;
  set({ history: { ...rated, [item]: number } });
}

/** What an answer to a tie adds. */
export function add({ prefers = {}, ...lists }) {
  for (const [key, names] of Object.entries(lists)) {
    for (const name of names) if (!says(key, name)) toggle(key, name);
  }
  for (const [facet, ratings] of Object.entries(prefers)) {
    for (const [value, number] of Object.entries(ratings)) rate(facet, value, number);
  }
}

/** In the fragment, which a browser never sends, so that no log holds a profile. */
export function writeAddress({ profile, skipped }) {
  const parts = Object.entries({ profile, skipped }).filter(([, part]) => Object.keys(part).length);
  const fragment = new URLSearchParams(parts.map(([name, part]) => [name, JSON.stringify(part)])).toString();
  if (fragment === location.hash.slice(1)) return;
  try {
    history.replaceState(null, "", fragment ? `#${fragment}` : location.pathname + location.search);
  } catch {
    // Browsers limit how often this is done. The next update tries again.
  }
}

export function readAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  try {
    const profile = JSON.parse(parts.get("profile") ?? "{}");
    replace({ ...profile }, { skipped: JSON.parse(parts.get("skipped") ?? "[]").map(String) });
  } catch {
    replace({}, { notes: ["This link is damaged, so it gives no person."] });
  }
}
