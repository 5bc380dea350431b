// Small charts over time, as SVG. A series is {tone, values}; a value of null leaves a gap.

const NAMESPACE = "http://www.w3.org/2000/svg";

function shape(tag, attributes, ...children) {
  const element = document.createElementNS(NAMESPACE, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity));
  return element;
}

/** A period is one unit wide, and the chart one high; CSS stretches it. `tips` has a text for each period. */
function canvas(label, tips, marks, shapes) {
  const rule = (at) => shape("path", { class: "mark", d: `M${at} 0V1` });
  const target = (tip, at) => shape("rect", { class: "period", x: at, width: 1, height: 1 }, shape("title", {}, tip));
  const box = { viewBox: `0 0 ${tips.length} 1`, preserveAspectRatio: "none", role: "img", "aria-label": label };
  return shape("svg", box, shapes, marks.map(rule), tips.map(target));
}

/** Stacked, up to `top`. */
export function bars(label, series, top, tips, marks = []) {
  const below = tips.map(() => 0);
  const stack = ({ tone, values }) =>
    values.map((value, at) => {
      below[at] += value;
      return shape("rect", { class: tone, x: at + 0.1, width: 0.8, y: 1 - below[at] / top, height: value / top });
    });
  return canvas(label, tips, marks, series.map(stack));
}

/** From 0 to `top`. Each point is a dot too, so that one between gaps shows. */
export function lines(label, series, top, tips, marks = []) {
  const draw = ({ tone, values }) => {
    const points = values.map((value, at) => (value === null ? null : `${at + 0.5} ${1 - value / top}`));
    const line = points.map((point, at) => (point ? `${points[at - 1] ? "L" : "M"}${point}` : "")).join("");
    const dots = points.map((point) => (point ? `M${point}h0` : "")).join("");
    return [shape("path", { class: `line ${tone}`, d: line }), shape("path", { class: `line dots ${tone}`, d: dots })];
  };
  return canvas(label, tips, marks, series.map(draw));
}
