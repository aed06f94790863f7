// Setting the scale from one part of known length.

import { call } from "./api.js";
import { $, acting, setText, toast } from "./dom.js";
import { on, present, readStatus } from "./feed.js";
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
  const { last } = present();
  if (!last?.measures || last.reason === "cut-off") throw new Error("Send one whole part past first.");
  return replace(length / last.measures.length, `Set the scale from part ${last.number}.`);
});
form.onreset = acting(() => replace(null, "Cleared the scale."));

on("status", (status) => {
  if (!status) return;
  const { last, mm_per_pixel: scale } = status;
  const part = last?.measures ? `Part ${last.number} measures ${words.measures(last)}.` : "No part has come yet.";
  setText($("[role=status]", form), `${scale ? `A pixel is ${scale.toPrecision(4)} mm.` : "No scale is set."} ${part}`);
});
