// What the visitor has said. It lasts as long as the tab, and is sent whole with every request.

const KEY = `grundy ${location.pathname}`;

const newSecret = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

export const FIRST_COUNT = 6;

/** `drafts` has the answers that "Back" took away, by question, to fill the form with. */
export const blank = () => ({ answers: [], drafts: {}, finish: false, count: FIRST_COUNT });

// A browser may deny storage to an embedded page. The answers then last until a reload.
export function load() {
  let kept = null;
  try {
    kept = JSON.parse(sessionStorage.getItem(KEY));
  } catch {}
  return { secret: newSecret(), ...blank(), ...kept };
}

export function save(state) {
  try {
    sessionStorage.setItem(KEY, JSON.stringify(state));
  } catch {}
}

/** A changed answer keeps its place. */
export function withAnswer(answers, answer) {
  const known = answers.some((each) => each.question === answer.question);
  return known ? answers.map((each) => (each.question === answer.question ? answer : each)) : [...answers, answer];
}
