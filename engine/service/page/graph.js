// The stereotypes as trees, each under its first parent. Further parents and contradictions are curves.

import { about, byId, chance, el, empty, figure, fill, own, roving, whenChanged } from "./dom.js";
import { state, update } from "./state.js";

const STATUSES = ["active", "excluded", "undecided", "inactive"];
const MARKS = { excluded: "✕", rejected: "✕", undecided: "?", inactive: "" };
const SMALL = 60; // stereotypes
const GAP = { x: 28, y: 10 };
const SVG = "http://www.w3.org/2000/svg";

const graph = byId("graph");
const curves = document.createElementNS(SVG, "svg");
let nodes = new Map();
let pointed = null;
let drawn = null; // which nodes the trees hold

const groupOf = (node) => (node.status === "rejected" ? "excluded" : node.status);

export function drawGraph({ outline, view, filter, topics }) {
  build(outline.stereotypes);
  light(nodes, view);
  draw(nodes, view, filter, topics);
}

const build = whenChanged((stereotypes) => {
  nodes = new Map(stereotypes.map((each) => [each.name, { ...each, children: [], button: button(each) }]));
  for (const node of nodes.values()) nodes.get(node.is_a[0])?.children.push(node);
  graph.classList.toggle("dense", nodes.size > SMALL);
  drawn = null;
});

function button({ name, description }) {
  const title = description ? `${name}: ${description}` : name;
  return el("button.node", { ...about("stereotype", name), title }, el("span.name", {}, name), el("span.mark"));
}

const light = whenChanged((_, view) => {
  for (const [name, node] of nodes) {
    const probability = own(view?.stereotypes, name);
    node.status = node.button.dataset.status = own(view?.statuses, name) ?? "inactive";
    node.button.lastChild.textContent = MARKS[node.status] ?? chance(probability);
    node.button.setAttribute("aria-label", `${name}, ${node.status}${probability ? `, ${figure(probability)}` : ""}`);
  }
});

const draw = whenChanged((_, __, filter) => {
  if (byId("find").value !== filter.text) byId("find").value = filter.text;
  drawLegend(filter);
  const shown = wanted(filter);
  const signature = JSON.stringify([...shown].map((node) => node.name).sort());
  if (signature !== drawn) {
    drawn = signature;
    const tree = (node) => {
      const children = node.children.filter((child) => shown.has(child));
      return el("li", {}, node.button, children.length > 0 && el("ul", {}, children.map(tree)));
    };
    const roots = [...nodes.values()].filter((node) => shown.has(node) && !node.is_a.length);
    const families = roots.filter((root) => root.children.length).map((root) => el("ul.family", {}, tree(root)));
    const singles = roots.filter((root) => !root.children.length).map(tree);
    fill(graph, curves, el("div.families", {}, families), roots.length ? el("ul.singles", {}, singles) : empty("No stereotype to show."));
    pack();
  }
  drawCurves();
});

/** Those that pass the filters, with the parents that they hang from. */
function wanted({ text, statuses }) {
  const words = text.toLowerCase().split(/[\s_-]+/);
  const shown = new Set();
  for (const node of nodes.values()) {
    if (statuses.length && !statuses.includes(groupOf(node))) continue;
    if (!words.every((word) => `${node.name}\n${node.description}`.toLowerCase().includes(word))) continue;
    for (let each = node; each && !shown.has(each); each = nodes.get(each.is_a[0])) shown.add(each);
  }
  return shown;
}

function drawLegend({ text, statuses }) {
  const filter = (status) => {
    const toggled = statuses.includes(status) ? statuses.filter((each) => each !== status) : [...statuses, status];
    const onclick = () => update({ filter: { text, statuses: toggled } });
    const count = [...nodes.values()].filter((node) => groupOf(node) === status).length;
    const attributes = { onclick, "data-key": status, "data-status": status, "aria-pressed": `${statuses.includes(status)}` };
    return el("button.filter", { ...attributes, title: `Show only the ${status} ones` }, el("i"), el("b", {}, count), ` ${status}`);
  };
  fill(byId("legend"), STATUSES.map(filter));
}

/** Sets each family, the tallest first, at the highest place where it fits. */
function pack() {
  const boxes = [...graph.querySelectorAll(".family")].map((family) => ({
    family,
    width: Math.ceil((family.offsetWidth + GAP.x) / 4),
    height: family.offsetHeight + GAP.y,
  }));
  boxes.sort((a, b) => b.height - a.height);
  const skyline = new Array(Math.ceil((graph.clientWidth + GAP.x) / 4)).fill(0);
  for (const { family, width, height } of boxes) {
    let best = { x: 0, y: Math.max(...skyline.slice(0, width)) };
    for (let x = 1; x + width <= skyline.length; x++) {
      const y = skyline[x] === skyline[x - 1] ? Infinity : Math.max(...skyline.slice(x, x + width));
      if (y < best.y) best = { x, y };
    }
    skyline.fill(best.y + height, best.x, best.x + width);
    Object.assign(family.style, { left: `${best.x * 4}px`, top: `${best.y}px` });
  }
  if (boxes.length) boxes[0].family.parentElement.style.height = `${Math.max(...skyline)}px`;
}

/** All of them would hide the graph, so: those of the stereotype in hand, and each exclusion in a small graph. */
function drawCurves() {
  const origin = graph.getBoundingClientRect();
  const inHand = (...ends) => ends.some(({ name }) => name === pointed || state.topics.some(({ subject }) => subject === name));
  const paths = [];
  for (const node of nodes.values()) {
    for (const parent of node.is_a.slice(1).map((name) => nodes.get(name))) {
      if (inHand(node, parent) || node.status === "active") paths.push(curve("kind", parent, node, origin));
    }
    for (const rival of node.contradicts.map((name) => nodes.get(name))) {
      const excludes = [node.status, rival.status].sort().join() === "active,excluded" && nodes.size <= SMALL;
      if (node.name < rival.name && (inHand(node, rival) || excludes)) paths.push(curve("rival", node, rival, origin));
    }
  }
  curves.replaceChildren(...paths.filter(Boolean));
}

function curve(kind, from, to, origin) {
  if (!from.button.isConnected || !to.button.isConnected) return null;
  const [a, b] = [from, to].map((node) => node.button.getBoundingClientRect()).sort((p, q) => p.left - q.left);
  const beside = b.left > a.right;
  const [x1, x2] = [a.right, beside ? b.left : b.right].map((x) => x - origin.left);
  const [y1, y2] = [a, b].map((box) => box.top + box.height / 2 - origin.top);
  const bend = beside ? Math.max(24, (x2 - x1) / 2) : 40;
  const path = document.createElementNS(SVG, "path");
  path.setAttribute("class", kind);
  path.setAttribute("d", `M${x1} ${y1}C${x1 + bend} ${y1} ${beside ? x2 - bend : x2 + bend} ${y2} ${x2} ${y2}`);
  return path;
}

for (const type of ["pointerover", "pointerleave", "focusin"]) {
  graph.addEventListener(type, ({ target }) => {
    const name = target.closest(".node")?.dataset.subject;
    if (name === pointed) return;
    pointed = name;
    drawCurves();
  });
}
byId("find").oninput = ({ target }) => update({ filter: { ...state.filter, text: target.value } });
roving(graph);
let width = 0;
new ResizeObserver(() => {
  if (width === graph.clientWidth) return;
  width = graph.clientWidth;
  requestAnimationFrame(() => {
    pack();
    drawCurves();
  });
}).observe(graph);
