// Errors, findings and test results. Each of their people can be tried with one click.

import { byId, counted, el, empty, fill, pill, place, roving } from "./dom.js";

const MOST_SHOWN = 5; // findings of one code, until the rest are asked for
const expanded = new Set();

export function drawErrors(errors) {
  byId("errors").hidden = !errors.length;
  const error = (each) => el("li", {}, place(each), ` ${each.message}`, each.excerpt && el("pre", {}, each.excerpt));
  fill(
    byId("errors"),
    el("h2", {}, "The last save did not load. This page and the API still use the one before."),
    el("ul", {}, errors.map(error)),
  );
}

/** Without `results`, the tests are still running. */
export function drawTests(examples, results, tryOn) {
  const rows = examples.map(({ name, profile }, at) => {
    const outcome = results?.tests[at]?.name === name ? results.tests[at] : null;
    const [state, mark] = !outcome ? ["running", "…"] : outcome.passed ? ["passed", "✓"] : ["failed", "✕"];
    const failure = (each) =>
      el("p.failure", {}, `${each.subject}: expected ${each.expected}, but it is ${each.actual} `, place(each));
    return el(
      `div.test.${state}`,
      {},
      el("button", { "data-key": `test:${at}`, onclick: () => tryOn(profile) }, el("i", { role: "img", "aria-label": state }, mark), name),
      outcome?.failures.map(failure),
    );
  });
  const failedFirst = rows.sort((a, b) => b.classList.contains("failed") - a.classList.contains("failed"));
  fill(byId("tests"), rows.length ? failedFirst : empty("No tests yet. Fill in a person, and press “Copy as test”."));
  if (!results || !rows.length) pill("tests-pill", "", "");
  else if (results.failed) pill("tests-pill", "bad", `${results.failed} of ${counted(rows.length, "test")} failed`);
  else pill("tests-pill", "good", `${counted(results.passed, "test")} passed`);
}

/** Text in place of the findings says why there are none yet. */
export function drawFindings(findings, tryOn) {
  if (typeof findings === "string") {
    pill("findings-pill", "", findings);
    return fill(byId("findings"), empty(findings));
  }
  const groups = [...new Set(findings.map(({ code }) => code))].map((code) => {
    const all = findings.filter((each) => each.code === code);
    const shown = expanded.has(code) ? all : all.slice(0, MOST_SHOWN);
    const onclick = () => {
      expanded.add(code);
      drawFindings(findings, tryOn);
    };
    const more = all.length > shown.length && el("button.link.more", { onclick, "data-key": `${code}:${MOST_SHOWN}` }, `${all.length - shown.length} more of this kind`);
    return [shown.map((each, at) => finding(each, `${code}:${at}`, tryOn)), more];
  });
  fill(byId("findings"), groups.length ? groups : empty("Nothing to report."));
  const counts = ["error", "warning", "note"].map((severity) => [severity, findings.filter((each) => each.severity === severity).length]);
  const found = counts.filter(([, count]) => count);
  const tone = { error: "bad", warning: "warn", note: "" }[found[0]?.[0]] ?? "good";
  pill("findings-pill", tone, found.map(([severity, count]) => counted(count, severity)).join(", ") || "No findings");
}

function finding(found, key, tryOn) {
  const attempt = { "data-key": key, title: JSON.stringify(found.example), onclick: () => tryOn(found.example) };
  return el(
    `div.finding.${found.severity}`,
    {},
    el("p", {}, el("b", {}, found.severity), el("span.hint", {}, found.code), place(found)),
    el("p", {}, found.message, found.example && [" ", el("button.link", attempt, "Try the example")]),
  );
}

roving(byId("tests"));
roving(byId("findings"));
