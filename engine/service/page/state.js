// The page's one state. Controls change it with `update`; the page is drawn from it, and from nothing else.

export const state = {
  // What the expert has entered. `profile` and `skipped` are also kept in the address.
  profile: {},
  skipped: [], // the keys of questions
  topics: [], // what is to be explained: {kind, subject}
  finding: null, // whose example is on trial
  filter: { text: "", statuses: [] },
  expanded: [], // the lists that are shown in full
  activity: { open: false, days: 30, kind: null, asked: 0 }, // the sheet of what happened; `asked` is when

  // What the server has said.
  health: null,
  outline: null, // the attributes, facets and stereotypes
  view: null, // the results for the last person that could be read
  reading: { faults: {}, hints: {}, statements: [] }, // what it made of the profile
  notes: [], // answers that an edit of the knowledge took away
  userFault: "",
  replies: {}, // by name of request: {key, data} or {key, error}
  trouble: {}, // by name of request: "slow" or "failed"

  justAnswered: false, // so that a second click does not answer the next prompt unseen
};

const listeners = [];

export const subscribe = (listener) => listeners.push(listener);

/** Values are replaced, never changed in place, so that a listener can compare them by identity. */
export function update(changes) {
  Object.assign(state, changes);
  for (const listener of listeners) listener(state);
}
