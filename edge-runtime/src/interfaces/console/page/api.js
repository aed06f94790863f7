// Calls to the station.

const PATIENCE_MS = 60_000;

export const url = (route) => `api/v1/${route}`;

/** Gives the answer's JSON, or throws an error with the station's reason and `status`. */
export async function call(method, route, body, patience = PATIENCE_MS) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const options = {
    method,
    body: isJson ? JSON.stringify(body) : body,
    headers: isJson ? { "Content-Type": "application/json" } : {},
    signal: AbortSignal.timeout(patience),
  };
  const response = await fetch(url(route), options).catch(() => {
    throw new Error("The station does not answer.");
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  const { error } = await response.json().catch(() => ({ error: `error ${response.status}` }));
  if (response.status === 401) dispatchEvent(new Event("unauthorised"));
  throw Object.assign(new Error(error[0].toUpperCase() + error.slice(1)), { status: response.status });
}

export const get = (route, patience) => call("GET", route, undefined, patience);
