// The person being tried. Sends "change" on every edit, and "replace" when the form must be drawn again.

import { own } from "./dom.js";

const RIVALS = { is: "is_not", is_not: "is" };

class Person extends EventTarget {
  told = new Map();

  get profile() {
    return Object.fromEntries(this.told);
  }

  /** Undefined forgets the key. */
  set(key, value) {
    if (value === undefined) this.told.delete(key);
    else this.told.set(key, value);
    this.dispatchEvent(new Event("change"));
  }

  replace(profile) {
    this.told = new Map(Object.entries(profile));
    this.dispatchEvent(new Event("replace"));
  }

  says(key, stereotype) {
    return (this.told.get(key) ?? []).includes(stereotype);
  }

  /** Claims (is) or rejects (is_not) a stereotype, or takes that back. */
  toggle(key, stereotype) {
    const without = (list) => (this.told.get(list) ?? []).filter((name) => name !== stereotype);
    this.told.set(RIVALS[key], without(RIVALS[key]));
    this.set(key, this.says(key, stereotype) ? without(key) : [...without(key), stereotype]);
  }

  rating(facet, value) {
    return own(own(this.told.get("prefers"), facet), value);
  }

  /** Undefined takes the rating back. */
  rate(facet, value, rating) {
    const prefers = this.told.get("prefers");
    this.set("prefers", { ...prefers, [facet]: { ...own(prefers, facet), [value]: rating } });
  }

  /** An attribute. For a user of the data, only null keeps the table from filling the gap again. */
  answer(attribute, value) {
    this.set(attribute, value ?? (this.told.has("user") ? null : undefined));
  }

  /** Adds an item to the history; `like` is the rating that a plain list of liked items stands for. */
  judge(item, rating, like) {
    const told = this.told.get("history") ?? [];
    const rated = Array.isArray(told) ? Object.fromEntries(told.map((each) => [each, like])) : told;
    this.set("history", { ...rated, [item]: rating });
  }

  unjudge(item) {
    const told = this.told.get("history");
    const { [item]: _, ...others } = told;
    this.set("history", Array.isArray(told) ? told.filter((each) => each !== item) : others);
  }

  /** What an answer to a tie adds. */
  add({ prefers = {}, ...lists }) {
    for (const [key, names] of Object.entries(lists)) {
      for (const name of names) if (!this.says(key, name)) this.toggle(key, name);
    }
    for (const [facet, ratings] of Object.entries(prefers)) {
      for (const [value, rating] of Object.entries(ratings)) this.rate(facet, value, rating);
    }
  }
}

export const person = new Person();
