// What the page knows of the station, kept up to date while the page is in sight.

import { get, url } from "./api.js";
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

/** Listens for "status", "classes", or one of the station's events. */
export const on = (kind, listener) => news.addEventListener(kind, (event) => listener(event.detail));

export const isInSight = () => known.about !== null && !document.hidden;

let stream = null;
let hasNews = false;
let latestRead = 0;

export async function readClasses() {
  const read = ++latestRead;
  const classes = await get("classes");
  if (read !== latestRead) return;
  known.classes = classes;
  announce("classes", classes);
}

export async function readStatus() {
  known.status = await get("status", PATIENCE_MS).catch(() => null);
  announce("status", known.status);
}

/** A browser has few connections to a host, so a hidden tab gives its own up. */
function tendStream() {
  if (!isInSight() || !known.status || stream?.readyState === EventSource.CLOSED) {
    stream?.close();
    stream = null;
  } else if (!stream) {
    stream = new EventSource(url("events"));
    stream.onopen = () => readClasses().catch(() => {});
    stream.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      hasNews = true;
      if (["library", "gap"].includes(event.event)) readClasses().catch(() => {});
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
