// Setting the scale from one part of known length.

import { call } from "./api.js";
import { ask } from "./dialog.js";
import { $, acting, button, make, setText, toast } from "./dom.js";
import { on, present, readStatus } from "./feed.js";
import { latestParts } from "./latest.js";
import { recentPicture } from "./picture.js";
import { number } from "./tune.js";
import * as words from "./words.js";

const form = $("#scale");
const save = (scale) => call("PUT", "scale", { mm_per_pixel: scale }).then(readStatus);

async function replace(scale, done) {
  const before = present().mm_per_pixel;
  await save(scale);
  toast(done, { undo: () => save(before) });
}

form.onsubmit = acting(() => {
  const length = number($("input", form), "The length", { least: 0.1, most: 10_000, example: 42.5 });
  // The line runs on, so the choice is among the parts as they were at this moment.
  const parts = latestParts().filter((part) => part.measures && part.part_id && !part.cut_off && part.reason !== "cut-off");
  if (parts.length === 0) throw new Error("Send one whole part past first.");
  const choice = (part, close) => {
    const choose = () => replace(length / part.measures.length, `Set the scale from part ${part.number}.`).then(close);
    return make("li", button([recentPicture(part), `Part ${part.number}: ${words.measures(part)}`], choose));
  };
  return ask(`Which part is ${length} mm long?`, (close) => make("ol.lines.tiles", parts.map((part) => choice(part, close))));
});
form.onreset = acting(() => replace(null, "Cleared the scale."));

on("status", (status) => {
  if (!status) return;
  const { last, mm_per_pixel: scale } = status;
  const part = last?.measures ? `Part ${last.number} measures ${words.measures(last)}.` : "No part has come yet.";
  setText($("[role=status]", form), `${scale ? `A pixel is ${scale.toPrecision(4)} mm.` : "No scale is set."} ${part}`);
});
