// The latest parts, each of which can be taught or called bad. They come from the events, and from the history
// wherever those may have been missed.

import { get } from "./api.js";
import { $, button, make, setText } from "./dom.js";
import { on } from "./feed.js";
import { holdPart, recentPicture } from "./picture.js";
import { askAboutPart, requireUnlocked } from "./teach.js";
import * as words from "./words.js";

const SHOWN = 6;

/** Newest first. */
let parts = [];
let isTouched = false;
/** For each reading of the history that is under way, the verdicts that have come meanwhile. */
const arrivals = new Set();

const isSame = (first, second) => first.number === second.number && first.time === second.time;

/** A copy of the list, as it is now. */
export const latestParts = () => [...parts];

async function teach(part) {
  requireUnlocked();
  const gone = () => Promise.reject(new Error("That part's picture is no longer kept. A reject waits in Review."));
  const which = await holdPart(part.part_id).catch((error) => (error.status === 404 ? gone() : Promise.reject(error)));
  await askAboutPart(which, recentPicture(part), part.nearest);
}

function row(part) {
  const { passed, overruled, number, time, part_id: id } = part;
  const action = overruled
    ? make("b.warn", "! Held")
    : passed
      ? make("b.pass", "✓ Pass")
      : make("b.reject", "✕ Reject");
  const facts = [number && `Part ${number}`, words.exactTime(time), words.score(part.score), id && `Id ${id}`];
  const lines = [
    overruled && make("p.warn", words.withheld(overruled)),
    make("p.hint", facts.filter(Boolean).join(" · ")),
    part.explanation && make("p.hint", words.sentence(part.explanation)),
  ];
  const text = make("div.grow", action, " ", words.identity(part), lines);
  if (!id) return make("li", text);
  const tile = button([recentPicture(part), text], () => teach(part));
  return make("li", tile);
}

/** Puts these verdicts, newest first, in front of those others. */
function display(newer, older) {
  parts = [...newer.filter((part) => !older.some((other) => isSame(part, other))), ...older].slice(0, SHOWN);
  // Rows must not move under a finger that is about to tap one.
  if (!isTouched) $("#latest").replaceChildren(...parts.map((part) => (part.row ??= row(part))));
}

function release() {
  isTouched = false;
  display([], parts);
}

$("#latest").onpointerdown = () => (isTouched = true);
for (const kind of ["pointerup", "pointercancel"]) {
  addEventListener(kind, () => isTouched && setTimeout(release, 300));
}

on("verdict", (verdict) => {
  for (const meanwhile of arrivals) meanwhile.unshift(verdict);
  display([verdict], parts);
});

on("overruled", (pass) => {
  for (const part of parts) if (isSame(part, pass)) Object.assign(part, { overruled: pass.cause, row: null });
  display([], parts);
});

on("missed", async () => {
  const meanwhile = [];
  arrivals.add(meanwhile);
  // The verdicts of a history that cannot be read still come as events, and their numbers show the gap.
  const recorded = await get(`history?limit=${SHOWN}`).catch(() => null);
  arrivals.delete(meanwhile);
  if (recorded) display(meanwhile, recorded);
});

on("status", (status) => {
  $("#settling").hidden = !status?.settling;
  if (status?.settling) setText($("#settling"), words.settling(status.settling));
});
