// An item's card.
import { el, unseen, word } from "./dom.js";

// A path in the catalogue belongs to the site that embeds the page, which the server has allowed to.
const site = (parent !== window && (location.ancestorOrigins?.[0] || document.referrer)) || location.href;

function address(written) {
  try {
    const url = new URL(written, site);
    return written && /^https?:$/.test(url.protocol) ? url.href : null;
  } catch {
    return null;
  }
}

export function picture(item) {
  const source = address(item.picture);
  if (!source) return null;
  const image = el("img", { referrerpolicy: "no-referrer", loading: "lazy", src: source });
  image.alt = "";
  image.onerror = () => image.remove();
  return image;
}

export const facts = (item) => [
  item.description && el("p.quiet", {}, item.description),
  item.tags.length > 0 && el("ul.tags", {}, item.tags.map((tag) => el("li", {}, tag))),
];

/** `opened` is called when its link is followed. */
export function card(item, opened, ...more) {
  const href = address(item.link);
  const link = { href, target: "_blank", rel: "noopener", onclick: opened, onauxclick: (event) => event.button === 1 && opened() };
  const name = href ? el("a", link, item.name, unseen(` (${word("newTab")})`)) : item.name;
  return el("li.card", {}, picture(item), el("div.words", {}, el("h3", { tabindex: -1 }, name), facts(item), ...more));
}
