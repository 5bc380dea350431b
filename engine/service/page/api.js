// Talking to the server.

export class Refusal extends Error {
  constructor(status, { error, field }) {
    super(error);
    Object.assign(this, { status, field });
  }
}

export const keepToken = (token) => sessionStorage.setItem("token", token);

export async function call(path, body) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: token ? { authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
  });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(response.status, answer);
  return answer;
}

/** Runs one job at a time, and once more if asked meanwhile; `outdated()` tells the job so. */
export function coalesced(job) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await job(() => wanted);
      }
    } finally {
      running = false;
    }
  };
}
