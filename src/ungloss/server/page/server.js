// Calls to the API.

let token = null;

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function useToken(given) {
  token = given;
}

export async function call(path, { query = {}, body, signal } = {}) {
  let response, answer;
  try {
    response = await fetch(`v1/${path}?${new URLSearchParams(query)}`, {
      method: body === undefined ? "GET" : "POST",
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      body,
      signal,
    });
    answer = await response.json();
  } catch {
    // A proxy may answer with something other than JSON.
    const cause = response ? `gave an unreadable answer (status ${response.status})` : "cannot be reached";
    throw new Refusal(`The server ${cause}. Check that it is running, and try again.`);
  }
  if (!response.ok) throw new Refusal(answer.detail, response.status);
  return answer;
}

// Only the latest of several calls may show its outcome. Each use aborts the call before it, and gives a new signal.
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
