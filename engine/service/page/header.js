// What is always in view: whether the results can be trusted. And the login.

import { call, causeOf, keepToken } from "./api.js";
import { byId, counted, pill, setText } from "./dom.js";
import { current } from "./requests.js";

const fileName = (path) => path.split(/[\\/]/).pop();

/** [label, tone, notice, whether the results are old], for the gravest thing that is the case. */
function condition({ health, trouble, reading }) {
  const prompts = [trouble.view, trouble.question, trouble.item];
  const faults = Object.keys(reading.faults).length;
  const refused = current("view")?.error;
  if (trouble.health) return ["No answer", "bad", "The server does not answer, so the results are old. Trying again.", true];
  if (!health) return ["Connecting", "", ""];
  if (!health.revision) return ["Locked", "", ""];
  if (trouble.view) return ["Waiting", "warn", "Waiting for the server, so the results are old. Trying again.", true];
  if (refused) return ["Refused", "bad", `The results are old. ${refused}`, true];
  if (faults) return ["Old results", "bad", `The results are old: ${counted(faults, "answer")} cannot be read.`, true];
  if (health.errors.length) return ["Last save failed", "bad", ""];
  if (health.waiting) return ["Waiting", "warn", `${health.waiting.map(fileName).join(", ")} looks half-written; it loads when it stands still.`];
  if (prompts.some(Boolean)) return ["Waiting", "warn", "Waiting for the server to say what to ask next."];
  return ["Live", "good", ""];
}

export function drawHeader(state) {
  const [label, tone, notice, old = false] = condition(state);
  const locked = label === "Locked";
  const { name = "", description = "" } = (!locked && state.outline) || {};
  pill("live", tone, label);
  setText(byId("notice"), notice);
  byId("notice").dataset.tone = tone;
  setText(byId("name"), name);
  setText(byId("description"), description);
  document.title = name ? `${name} · Grundy` : "Grundy";
  byId("login").hidden = !locked;
  byId("main").hidden = locked || !state.outline;
  byId("main").classList.toggle("outdated", old);
}

byId("login").onsubmit = async (event) => {
  event.preventDefault();
  keepToken(byId("token").value.trim().replace(/[^!-~]/g, "?"));
  byId("token").value = "";
  const fault = await call("health").then(({ revision }) => (revision ? "" : "That is not the token."), causeOf);
  setText(byId("login-fault"), fault);
};
