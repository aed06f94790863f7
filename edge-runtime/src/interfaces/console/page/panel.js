// A stand-in for the button and the lamps, where no button is wired.
// Gestures are told apart here, by the real button's times, since a slow link would stretch them.

import { call } from "./api.js";
import { $, setText, toast } from "./dom.js";
import { known, on } from "./feed.js";
import * as words from "./words.js";

const GESTURES = "Press to teach a part, hold to add views, press three times to undo.";
const HOLD_MS = 1000;
const REST_MS = 500;
const UNDO_PRESSES = 3;
/** The station ends a hold that is not repeated. */
const REPEAT_MS = 500;

let sent = Promise.resolve();
let unanswered = 0;
let isDown = false;
let isHolding = false;
/** Whether the third press has been held. */
let isRun = false;
/** In the present gesture. */
let presses = 0;
let timer;

function send(gesture) {
  unanswered += 1;
  sent = sent
    .then(() => call("POST", "button/gesture", { gesture }, 10_000))
    .catch((error) => toast(error.message, { isProblem: true }))
    .finally(() => (unanswered -= 1));
}

function hold() {
  // Repeats must not pile up on a slow link, or the hold would outlast the finger.
  if (!isHolding || unanswered === 0) send("hold");
  isHolding = true;
  timer = setTimeout(hold, REPEAT_MS);
}

function finish(gesture) {
  [presses, isHolding, isRun] = [0, false, false];
  send(gesture);
}

function setPressed(isPressed) {
  if (isPressed === isDown) return;
  isDown = isPressed;
  $("#button").classList.toggle("down", isPressed);
  clearTimeout(timer);
  if (isPressed) {
    if (++presses === 1) send("begin");
    timer = setTimeout(presses < UNDO_PRESSES ? hold : () => (isRun = presses === UNDO_PRESSES), HOLD_MS);
  } else if (isHolding || isRun) {
    finish(isRun ? "run" : "release");
  } else {
    const gesture = presses < UNDO_PRESSES ? "press" : presses === UNDO_PRESSES ? "undo" : "cancel";
    timer = setTimeout(finish, REST_MS, gesture);
  }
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
