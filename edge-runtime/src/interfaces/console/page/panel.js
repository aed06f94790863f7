// A stand-in for the button and the lamps, where no button is wired.

import { call } from "./api.js";
import { $, setText, sleep, toast } from "./dom.js";
import { known, on } from "./feed.js";
import * as words from "./words.js";

const GESTURES = "Press to teach a part, hold to add views, press three times to undo.";
/** A click can be shorter than the station's debounce. */
const SHORTEST_MS = 120;
/** The station lets go of a press that is not repeated. */
const REPEAT_MS = 500;

let sent = Promise.resolve();
let repeater = null;

function send(pressed) {
  sent = sent
    .then(() => call("PUT", "button", { pressed }, 2000))
    .then(
      () => sleep(SHORTEST_MS),
      (error) => toast(error.message, true),
    );
}

function setPressed(isPressed) {
  if (isPressed === (repeater !== null)) return;
  clearInterval(repeater);
  repeater = isPressed ? setInterval(() => send(true), REPEAT_MS) : null;
  $("#button").classList.toggle("down", isPressed);
  send(isPressed);
}

Object.assign($("#button"), {
  onpointerdown: (event) => void (event.button === 0 && setPressed(true)),
  onkeydown: (event) => void ([" ", "Enter"].includes(event.key) && setPressed(true)),
  oncontextmenu: (event) => event.preventDefault(),
});
for (const kind of ["pointerup", "pointercancel", "pointerleave", "keyup", "blur"]) {
  $("#button").addEventListener(kind, () => setPressed(false));
}

on("status", (status) => {
  $("#panel").hidden = known.about?.has_button ?? true;
  for (const lamp of $("#panel ul").children) lamp.classList.toggle("lit", status?.lamps[lamp.dataset.lamp] ?? false);
  setText($("#told"), status?.teaching ? words.teaching(status.teaching) : GESTURES);
});
