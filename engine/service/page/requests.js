// Keeps the server's replies in step with the state. A reply is current only if it answers what would be asked now.

import { call, Refusal } from "./api.js";
import { state, update } from "./state.js";

// In milliseconds.
const POLL = 400;
const SLOW = 1500; // from when the page says that it is waiting

const OWN_VERSION = { variant: "A" }; // the page shows this one, whichever its person would get

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** Whether the results on show are those of the person in the form, from the knowledge in service. */
export const isCurrent = () => Boolean(current("view")?.data?.results) && state.trouble.health !== "failed";

/**
 * `wanted` gives what is to be asked, or null. `timeout` doubles with each retry, so that a slow answer gets through.
 * One request of each name is under way at a time, unless `subject` changes, which abandons it.
 */
const REQUESTS = {
  view: {
    wanted: () => ({ profile: state.profile }),
    send: (body, signal) => call("expert/view", { ...body, revision: state.outline?.revision }, signal),
    timeout: 4000,
    apply({ revision, outline, results, profile, notes, faults, hints, statements }, asked) {
      const changes = { ...(outline && { outline: { ...outline, revision } }), ...(results && { view: results }) };
      if (!same(asked.profile, state.profile)) return changes;
      const amended = same(profile, state.profile) ? {} : { profile, notes: [...state.notes, ...notes] };
      return { ...changes, ...amended, reading: { faults, hints, statements } };
    },
  },
  question: {
    wanted: () => isCurrent() && { profile: state.profile, skipped: state.skipped },
    send: (body, signal) => call("v1/next-question", { ...body, ...OWN_VERSION }, signal),
    timeout: 8000,
  },
  item: {
    wanted: () => isCurrent() && state.outline.items && { profile: state.profile },
    send: (body, signal) => call("v1/next-item", { ...body, ...OWN_VERSION }, signal),
    timeout: 8000,
  },
  why: {
    wanted: () => isCurrent() && state.topics.length > 0 && { profile: state.profile, topics: state.topics },
    subject: () => state.topics,
    async send({ profile, topics }, signal) {
      const about = ({ kind, subject }) => ({ subject, kind: ["facet", "item", "sources"].includes(kind) ? kind : null });
      return { topics, explanations: await Promise.all(topics.map((each) => call("v1/why", { profile, ...about(each), ...OWN_VERSION }, signal))) };
    },
    timeout: 15_000,
  },
  review: {
    wanted: () => ({ status: state.health.status }),
    async send({ status }, signal) {
      const review = await call("expert/review", null, signal);
      if (!review.tests && status === "ok") throw new Error("the files changed meanwhile");
      return review;
    },
    timeout: 120_000,
    standsAlone: true,
  },
  activity: {
    wanted: () => state.activity.open && { days: state.activity.days, asked: state.activity.asked },
    send: ({ days }, signal) => call(`expert/activity?days=${days}`, null, signal),
    timeout: 120_000,
    standsAlone: true,
  },
};

const underWay = new Map();
const failures = new Map();

/** A change to a stored item outdates a reply too, unless it `standsAlone` from the person and the catalogue. */
const keyFor = (name, { revision, item_changes }, asked) => JSON.stringify([revision, REQUESTS[name].standsAlone || item_changes, asked]);

function keyOf(name) {
  const wanted = state.health?.revision && REQUESTS[name].wanted();
  return wanted ? keyFor(name, state.health, wanted) : null;
}

/** The reply, unless it is about another person or other knowledge. */
export function current(name) {
  const reply = state.replies[name];
  return reply && reply.key === keyOf(name) ? reply : null;
}

const withTrouble = (name, trouble) => ({ trouble: { ...state.trouble, [name]: trouble } });

/** Sends what is missing. A request that failed waits for the next poll. */
export function fetchMissing(retrying = false) {
  for (const [name, request] of Object.entries(REQUESTS)) {
    const running = underWay.get(name);
    if (running && running.subject !== request.subject?.()) running.abandon.abort();
    if (running || (failures.has(name) && !retrying)) continue;
    if (keyOf(name) && !current(name)) send(name, request);
    else if (failures.delete(name)) update(withTrouble(name, null));
  }
}

async function send(name, request) {
  const [asked, health, abandon] = [request.wanted(), state.health, new AbortController()];
  const tries = failures.get(name) ?? 0;
  underWay.set(name, { abandon, subject: request.subject?.() });
  const slow = setTimeout(() => update(withTrouble(name, state.trouble[name] ?? "slow")), SLOW);
  const signal = AbortSignal.any([abandon.signal, AbortSignal.timeout(request.timeout * 2 ** Math.min(tries, 3))]);
  const reply = await request.send(asked, signal).then(
    (data) => ({ key: keyFor(name, { ...health, revision: data.revision ?? health.revision }, asked), data }),
    (error) => error instanceof Refusal && { key: keyFor(name, health, asked), error: error.message },
  );
  clearTimeout(slow);
  underWay.delete(name);
  const failed = !reply && !abandon.signal.aborted;
  // Around a reload, the reply and the last poll may speak of different knowledge.
  const mistimed = reply.data?.revision && reply.data.revision !== state.health.revision;
  if (failed || mistimed) failures.set(name, failed ? tries + 1 : 0);
  else failures.delete(name);
  update({
    ...withTrouble(name, failed ? "failed" : null),
    ...(reply && { replies: { ...state.replies, [name]: reply } }),
    ...(reply.data && request.apply?.(reply.data, asked)),
  });
}

export async function poll() {
  setTimeout(poll, POLL);
  if (underWay.has("health")) return;
  underWay.set("health", {});
  const health = await call("health", null, AbortSignal.timeout(2 * SLOW)).catch(() => null);
  underWay.delete("health");
  update({ ...(health && !same(health, state.health) && { health }), ...withTrouble("health", health ? null : "failed") });
  if (health) fetchMissing(true);
}
