// The controls of a recording that is replayed.

import { call } from "./api.js";
import { $, acting, setText, sleep } from "./dom.js";
import { onStatus, present, readStatus } from "./feed.js";

/** The station takes a moment to show the frame that a command asks for. */
const SETTLE_MS = 100;

async function control(method, route, body) {
  await call(method, route, body);
  await readStatus();
  sleep(SETTLE_MS).then(readStatus);
}

$("#play").onclick = acting(() => control("PATCH", "replay", { paused: !present().replay.paused }));
$("#step").onclick = acting(() => control("POST", "replay/step"), { repeats: true });
$("#rewind").onclick = acting(() => control("POST", "replay/rewind"));
$("#loop").onchange = acting(() => control("PATCH", "replay", { loop: $("#loop").checked }));

let isLooping;

onStatus((status) => {
  const { replay } = status;
  $("#replay").hidden = !replay;
  // That button holds only this viewer's picture, and two named Pause would confuse.
  $("#pause").hidden = Boolean(replay);
  if (!replay) return;
  setText($("#play"), replay.paused ? "Play" : "Pause");
  // Only a change is shown, so that an answer that was on its way does not undo a tap.
  if (isLooping !== replay.loop) $("#loop").checked = isLooping = replay.loop;
  Object.assign($("#replay progress"), { max: replay.frames, value: replay.frame });
  setText($("#position"), `Frame ${replay.frame} of ${replay.frames}`);
});
