// What the page knows of the station, kept up to date while the page is in sight.

import { get, inTurn, noAnswer, url } from "./api.js";
import { sleep } from "./dom.js";

const POLL_MS = 1000;
/** While the lamps blink, and after an event. */
const QUICK_POLL_MS = 100;
/** After this, an old verdict is no longer shown as if it were the present one. */
const PATIENCE_MS = 4000;

/** `status` is null while the station does not answer. */
export const known = { about: null, status: null, classes: [] };

const news = new EventTarget();
const announce = (kind, detail) => news.dispatchEvent(new CustomEvent(kind, { detail }));

/** Listens for "status", "classes", one of the station's events, or "missed" when some of those may have been. */
export const on = (kind, listener) =>
  news.addEventListener(kind, (/** @type {CustomEvent} */ event) => listener(event.detail));

/** Listens for the status, but not while the station does not answer. */
export const onStatus = (listener) => on("status", (status) => status && listener(status));

/** Calls `read` at each change of the library, until `dialog` is answered. */
export function whileOpen(dialog, read) {
  const listener = () => read().catch(() => {});
  news.addEventListener("classes", listener);
  return dialog.finally(() => news.removeEventListener("classes", listener));
}

export const isInSight = () => known.about !== null && !document.hidden;

let stream = null;
let hasNews = false;

/** The status, for a command that depends on it. */
export function present() {
  if (!known.status) throw noAnswer();
  return known.status;
}

export const readClasses = inTurn(async () => {
  known.classes = await get("classes");
  announce("classes", known.classes);
});

export const readStatus = inTurn(async () => {
  known.status = await get("status", PATIENCE_MS).catch(() => null);
  announce("status", known.status);
});

/** The status comes first, since what is shown of a class depends on the program. */
const readLibrary = () =>
  readStatus()
    .then(readClasses)
    .catch(() => {});

function catchUp() {
  readLibrary();
  announce("missed");
}

/** A browser has few connections to a host, so a hidden tab gives its own up. */
function tendStream() {
  if (!isInSight() || !known.status || stream?.readyState === EventSource.CLOSED) {
    stream?.close();
    stream = null;
  } else if (!stream) {
    stream = new EventSource(url("events"));
    stream.onopen = catchUp;
    stream.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      hasNews = true;
      if (event.event === "library") readLibrary();
      if (event.event === "gap") catchUp();
      announce(event.event, event);
    };
  }
}

export async function follow() {
  for (let due = 0; ; await sleep(QUICK_POLL_MS)) {
    if (!hasNews && !known.status?.teaching && performance.now() < due) continue;
    hasNews = false;
    if (isInSight()) await readStatus();
    tendStream();
    due = isInSight() ? performance.now() + POLL_MS : 0;
  }
}
