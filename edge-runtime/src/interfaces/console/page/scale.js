// Setting the scale from one part of known length, or from a chessboard.

import { url } from "./api.js";
import { ask } from "./dialog.js";
import { $, acting, button, make, setText, toast } from "./dom.js";
import { onStatus, readStatus } from "./feed.js";
import { latestParts } from "./latest.js";
import { recentPicture } from "./picture.js";
import { number } from "./tune.js";
import { change, undoably } from "./undo.js";
import * as words from "./words.js";

const form = $("#scale");

async function replace(scale, done) {
  await undoably(done, "PUT", "scale", { mm_per_pixel: scale });
  await readStatus();
}

/** Asks which of the latest whole parts is meant, and has `use` work with it. */
export function choosePart(title, use) {
  // The line runs on, so the choice is among the parts as they were at this moment.
  const parts = latestParts().filter(
    (part) => part.measures && part.part_id && !part.cut_off && part.reason !== "cut-off",
  );
  if (parts.length === 0) throw new Error("Send one whole part past first.");
  const choice = (part, close) =>
    button([recentPicture(part), `Part ${part.number}: ${words.measures(part)}`], () => use(part).then(close));
  const lines = (close) => parts.map((part) => make("li", choice(part, close)));
  return ask(title, (close) => make("ol.lines.tiles", lines(close)));
}

form.onsubmit = acting(() => {
  const length = number($("input", form), "The length", { least: 0.1, most: 10_000, example: 42.5 });
  return choosePart(`Which part is ${length} mm long?`, (part) =>
    replace(length / part.measures.length, `Set the scale from part ${part.number}.`),
  );
});
form.onreset = acting(() => replace(null, "Cleared the scale."));

const board = $("#chessboard");
const square = () => number($("input", board), "The side", { least: 0.1, most: 1000, example: 10 });
board.onsubmit = acting(async () => {
  const [{ corners, worst_mm: worst }, undo] = await change("POST", "scale/chessboard", { square_mm: square() });
  toast(`Set the scale from ${corners} corners, which fit within ${worst.toFixed(3)} mm.`, { undo });
  await readStatus();
});
$("[type=button]", board).onclick = acting(() =>
  make("a", { href: url(`chessboard.svg?square_mm=${square()}`), download: "chessboard.svg" }).click(),
);

onStatus((status) => {
  const { last, mm_per_pixel: scale } = status;
  const part = last?.measures ? `Part ${last.number} measures ${words.measures(last)}.` : "No part has come yet.";
  setText($("[role=status]", form), `${scale ? `A pixel is ${scale.toPrecision(4)} mm.` : "No scale is set."} ${part}`);
});
