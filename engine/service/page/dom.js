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

/** A probability in few letters: 1, .90. */
export const chance = (probability) => figure(probability).replace(/^0|\.00$/, "");

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const place = ({ file, line }) => el("span.place", { title: file }, `${file.split(/[\\/]/).pop()}:${line}`);

export const empty = (text) => el("p.empty", {}, text);

export function pill(id, tone, text) {
  const element = byId(id);
  element.hidden = !text;
  element.dataset.tone = tone;
  setText(element, text);
}

/** The attributes of a button that asks why; why.js hears the click. */
export const about = (kind, subject) => ({ "data-kind": kind, "data-subject": subject, "data-key": `${kind}:${subject}` });

/** A drawing function that does nothing while its arguments stay the same, so that clicks and scrolling go on. */
export function whenChanged(draw) {
  let last = null;
  return (...now) => {
    if (last?.every((each, at) => each === now[at])) return;
    last = now;
    draw(...now);
  };
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Makes these the children. The one that has the focus is not moved, so its caret stays. */
export function arrange(container, children) {
  for (const child of [...container.children]) if (!children.includes(child)) child.remove();
  if (children.every((child, at) => child === container.children[at])) return;
  const at = children.findIndex((child) => child.contains(document.activeElement));
  if (at < 0) return container.append(...children);
  children[at].before(...children.slice(0, at));
  children[at].after(...children.slice(at + 1));
}
