// Building the page. Text only ever becomes text nodes and attributes.

export const setup = JSON.parse(document.body.dataset.setup);

/** One of the page's own words, with {name} filled in. */
export const word = (key, parts = {}) => setup.words[key].replace(/\{(\w+)\}/g, (_, name) => parts[name]);

const isGiven = (value) => value !== false && value !== null && value !== undefined && value !== "";

/** el("p.a.b", {attribute: value, onevent: handler}, ...children). What is empty or false is left out. */
export function el(kind, attributes = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (isGiven(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter(isGiven));
  return element;
}

/** The second click of a double click is ignored: by then, another button may be under the pointer. */
export const button = (kind, label, action, attributes = {}) =>
  el(`button.${kind}`, { type: "button", onclick: (event) => event.detail > 1 || action(), ...attributes }, label);

/** For screen readers only. */
export const unseen = (text) => el("span.unseen", {}, text);
