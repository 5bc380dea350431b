// One request to the server. Paths are relative, so that the page also works under a proxy's prefix.

/** The server answered, and said no. Any other error means that it was not reached. */
export class Refusal extends Error {}

export const keepToken = (token) => sessionStorage.setItem("token", token);

export async function call(path, body, signal = AbortSignal.timeout(10_000)) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: token ? { authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
    signal,
  });
  const answer = await response.json();
  if (response.ok) return answer;
  throw response.status <= 500 && response.status !== 401 && answer.error ? new Refusal(answer.error) : new Error();
}

export const causeOf = (error) => (error instanceof Refusal ? error.message : "The server does not answer.");
