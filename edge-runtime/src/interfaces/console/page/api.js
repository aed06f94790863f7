// Calls to the station.

const PATIENCE_MS = 60_000;
/** For work that takes a slow board minutes. */
export const LONG_PATIENCE_MS = 10 * 60_000;

export const url = (route) => `api/v1/${route}`;

export const noAnswer = () => Object.assign(new Error("The station does not answer."), { isUnanswered: true });

/** Gives the response, or throws an error with the station's reason and `status`. */
export async function request(method, route, body, patience = PATIENCE_MS) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const options = {
    method,
    body: isJson ? JSON.stringify(body) : body,
    headers: isJson ? { "Content-Type": "application/json" } : {},
    signal: AbortSignal.timeout(patience),
  };
  const response = await fetch(url(route), options).catch(() => Promise.reject(noAnswer()));
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: `error ${response.status}` }));
  if (response.status === 401) dispatchEvent(new Event("unauthorised"));
  throw Object.assign(new Error(error[0].toUpperCase() + error.slice(1)), { status: response.status });
}

export const json = (response) =>
  response.status === 204 ? null : response.json().catch(() => Promise.reject(noAnswer()));

export const call = (...parts) => request(...parts).then(json);

export const get = (route, patience) => call("GET", route, undefined, patience);

/** Has `read` run once at a time. Each caller waits for a run that began after its call, so none sees older news. */
export function inTurn(read) {
  let running = null;
  let next = null;
  const start = () => {
    next = null;
    running = read().finally(() => (running = null));
    return running;
  };
  return () => {
    next ??= running?.then(start, start);
    return next ?? start();
  };
}
