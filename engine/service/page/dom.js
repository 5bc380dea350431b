// Building the page. Strings always become text nodes, never markup.

export const byId = (id) => document.getElementById(id);

/** el("button.quiet", {onclick}, "Clear"). Children that are null or false are left out. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** Replaces the content. Focus stays on the element with the same data-key. */
export function fill(container, ...children) {
  const focused = container.contains(document.activeElement) && document.activeElement.dataset.key;
  container.replaceChildren(...present(children));
  const again = focused && [...container.querySelectorAll("[data-key]")].find((each) => each.dataset.key === focused);
  if (container.dataset.roving) makeStop(container, again || stops(container)[0]);
  if (again) again.focus({ preventScroll: true });
}

const stops = (container) => [...container.querySelectorAll("button")];

function makeStop(container, stop) {
  for (const each of stops(container)) each.tabIndex = each === stop ? 0 : -1;
}

/** Makes a container one stop for Tab; the arrow keys move among its buttons. */
export function roving(container) {
  container.dataset.roving = true;
  container.addEventListener("focusin", ({ target }) => target.matches("button") && makeStop(container, target));
  container.addEventListener("keydown", (event) => {
    const all = stops(container);
    const at = all.indexOf(event.target);
    const to = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1, Home: 0, End: all.length - 1 };
    if (at < 0 || event.altKey || !all[to[event.key]]) return;
    event.preventDefault();
    all[to[event.key]].focus();
  });
}

/** An expert may name something "constructor". */
export const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

export const figure = (number, digits = 2) => number.toFixed(digits).replace("-", "−");

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const place = ({ file, line }) => el("span.place", { title: file }, `${file.split(/[\\/]/).pop()}:${line}`);

export const empty = (text) => el("p.empty", {}, text);

export function pill(id, tone, text) {
  const element = byId(id);
  element.hidden = !text;
  element.dataset.tone = tone;
  if (element.textContent !== text) element.textContent = text;
}

/** The attributes of a button that asks why; why.js hears the click. */
export const about = (kind, subject) => ({ "data-kind": kind, "data-subject": subject, "data-key": `${kind}:${subject}` });
