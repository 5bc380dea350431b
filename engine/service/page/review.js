// Errors, findings and test results. Each of their people can be tried with one click.

import { byId, counted, el, empty, fill, pill, place, roving, whenChanged } from "./dom.js";
import { replace } from "./person.js";
import { current } from "./requests.js";
import { update } from "./state.js";

const MOST_SHOWN = 5; // findings of one code, until the rest are asked for
const MOST_EXPLAINED = 4; // stereotypes of one finding

export function drawReview({ health, outline, expanded }) {
  const reply = current("review");
  drawErrors(health.errors);
  drawTests(outline.examples, reply?.data?.tests);
  drawFindings(reply?.data?.findings ?? (reply ? "Not checked" : "Checking…"), expanded);
}

const drawErrors = whenChanged((errors = []) => {
  byId("errors").hidden = !errors.length;
  const error = (each) => el("li", {}, place(each), ` ${each.message}`, each.excerpt && el("pre", {}, each.excerpt));
  fill(
    byId("errors"),
    el("h2", {}, "The last save did not load. This page and the API still use the one before."),
    el("ul", {}, errors.map(error)),
  );
});

/** Without `results`, the tests have not run. */
const drawTests = whenChanged((examples, results) => {
  const rows = examples.map(({ name, profile }, at) => {
    const outcome = results?.tests[at]?.name === name ? results.tests[at] : null;
    const [state, mark] = !outcome ? ["running", "…"] : outcome.passed ? ["passed", "✓"] : ["failed", "✕"];
    const failure = (each) =>
      el("p.failure", {}, `${each.subject}. Expected: ${each.expected}. Actual: ${each.actual} `, place(each));
    return el(
      `div.test.${state}`,
      {},
      el("button", { "data-key": `test:${at}`, onclick: () => replace(profile) }, el("i", { role: "img", "aria-label": state }, mark), name),
      outcome?.failures.map(failure),
    );
  });
  const failedFirst = rows.sort((a, b) => b.classList.contains("failed") - a.classList.contains("failed"));
  fill(byId("tests"), rows.length ? failedFirst : empty("No tests yet. Fill in a person, and press “Copy as test”."));
  if (!results || !rows.length) pill("tests-pill", "", "");
  else if (results.failed) pill("tests-pill", "bad", `${results.failed} of ${counted(rows.length, "test")} failed`);
  else pill("tests-pill", "good", `${counted(results.passed, "test")} passed`);
});

/** Text in place of the findings says why there are none yet. */
const drawFindings = whenChanged((findings, expanded) => {
  if (typeof findings === "string") {
    pill("findings-pill", "", findings);
    return fill(byId("findings"), empty(findings));
  }
  const groups = [...new Set(findings.map(({ code }) => code))].map((code) => {
    const all = findings.filter((each) => each.code === code);
    const shown = expanded.includes(code) ? all : all.slice(0, MOST_SHOWN);
    const onclick = () => update({ expanded: [...expanded, code] });
    const more = all.length > shown.length && el("button.link.more", { onclick, "data-key": `${code}:${MOST_SHOWN}` }, `${all.length - shown.length} more of this kind`);
    return [shown.map((each, at) => finding(each, `${code}:${at}`)), more];
  });
  fill(byId("findings"), groups.length ? groups : empty("Nothing to report."));
  const counts = ["error", "warning", "note"].map((severity) => [severity, findings.filter((each) => each.severity === severity).length]);
  const found = counts.filter(([, count]) => count);
  const tone = { error: "bad", warning: "warn", note: "" }[found[0]?.[0]] ?? "good";
  pill("findings-pill", tone, found.map(([severity, count]) => counted(count, severity)).join(", ") || "No findings");
});

/** Loads the example, and explains the stereotypes that the finding is about. */
function tryExample(finding) {
  const topics = [...new Set(finding.stereotypes)].slice(0, MOST_EXPLAINED).map((subject) => ({ kind: "stereotype", subject }));
  replace(finding.example, { finding, topics, filter: { text: "", statuses: [] } });
}

function finding(found, key) {
  const attempt = { "data-key": key, title: JSON.stringify(found.example), onclick: () => tryExample(found) };
  return el(
    `div.finding.${found.severity}`,
    {},
    el("p", {}, el("b", {}, found.severity), el("span.hint", {}, found.code), place(found)),
    el("p", {}, found.message, found.example && [" ", el("button.link", attempt, "Try the example")]),
  );
}

for (const name of ["tests", "findings"]) byId(`${name}-pill`).onclick = () => byId(`${name}-title`).focus();
roving(byId("tests"));
roving(byId("findings"));
