// The latest parts. They come from the events, and from the history wherever those may have been missed.

import { get } from "./api.js";
import { $, make, setText } from "./dom.js";
import { on } from "./feed.js";
import * as words from "./words.js";

const SHOWN = 6;

/** Newest first. */
let parts = [];
/** For each reading of the history that is under way, the verdicts that have come meanwhile. */
const arrivals = new Set();

const isSame = (first, second) => first.number === second.number && first.time === second.time;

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
  return make("li", action, make("div.grow", words.identity(part), lines));
}

/** Puts these verdicts, newest first, in front of those others. */
function display(newer, older) {
  parts = [...newer.filter((part) => !older.some((other) => isSame(part, other))), ...older].slice(0, SHOWN);
  $("#latest").replaceChildren(...parts.map(row));
}

on("verdict", (verdict) => {
  for (const meanwhile of arrivals) meanwhile.unshift(verdict);
  display([verdict], parts);
});

on("overruled", (pass) => {
  for (const part of parts) if (isSame(part, pass)) part.overruled = pass.cause;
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
