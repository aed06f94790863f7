// The Live page: the picture with its parts, and teaching by a tap.

import { showAid } from "./aid.js";
import { call } from "./api.js";
import { rename } from "./classes.js";
import { $, acting, button, fill, make, place, setText, toast } from "./dom.js";
import { known, on, onStatus } from "./feed.js";
import { Picture, closeUp, gapTo, hold, regionAndMasks } from "./picture.js";
import { askAboutPart, requireUnlocked } from "./teach.js";
import * as words from "./words.js";

const UNNAMED_SHOWN = 2;
/** How far a gloved finger may miss a part, in the screen's pixels. */
const TAP_REACH = 40;

const picture = new Picture($("#picture"), showFrame);
const overlay = $("#picture").appendChild(make("div"));
const mode = { isPaused: false, isTouched: false, isAsking: false, isCatching: false };

function setMode(change) {
  Object.assign(mode, change);
  picture.isFrozen = mode.isPaused || mode.isTouched || mode.isAsking;
  $("#picture").classList.toggle("paused", mode.isPaused);
  setText($("#pause"), mode.isPaused ? "Resume" : "Pause");
  setText($("#teach"), mode.isCatching ? "Waiting… (cancel)" : "Teach a part");
}

function showFrame(frame) {
  overlay.replaceChildren(...regionAndMasks(known.status?.masks ?? [], frame), ...frame.parts.map(box));
  showAid(picture.canvas, frame);
  if (mode.isCatching) catchPart();
}

function box({ box, decision, passed, ignored }) {
  const last = known.status?.last;
  const reason = last?.part_id === decision?.part_id ? last?.reason : undefined;
  const identity = decision && words.identity({ ...decision, reason });
  const label = decision && `${passed ? "✓" : "✕"} ${identity} ${words.score(decision.score)}`;
  const element = make("div.box", make("span", ignored ? `Ignored: ${words.ignored(ignored)}` : label));
  if (decision) element.classList.add(passed ? "passed" : "rejected");
  element.classList.toggle("high", box[1] < picture.reach(30));
  element.classList.toggle("far", box[0] > 0.55 * picture.frame.width);
  return place(element, box, picture.frame);
}

function nearestPart(parts, [x, y], reach) {
  const gap = ({ box }) => gapTo(box, [x, y]);
  const offCentre = ({ box: [left, top, width, height] }) => Math.hypot(left + width / 2 - x, top + height / 2 - y);
  return parts.filter((part) => gap(part) <= reach).sort((a, b) => gap(a) - gap(b) || offCentre(a) - offCentre(b))[0];
}

function catchPart() {
  const { parts, width, height } = picture.frame;
  const whole = parts.filter((part) => !part.cut_off);
  const part = nearestPart(whole, [width / 2, height / 2], Infinity);
  if (part) teachPart(part);
}

function teachPart(part) {
  const { frame } = picture;
  setMode({ isAsking: true, isCatching: false });
  const ask = acting(async () => {
    requireUnlocked();
    await hold(frame);
    await askAboutPart({ frame: frame.frame, track: part.track }, closeUp(frame, part.box), part.decision?.nearest);
  });
  ask().finally(() => setMode({ isAsking: false, isPaused: false }));
}

// The picture stands still under a finger, so the part that is taught is the one that was touched.
let release;
$("#picture").onpointerdown = () => {
  clearTimeout(release);
  setMode({ isTouched: true });
  if (picture.frame) call("POST", "live/hold", { frame: picture.frame.frame }).catch(() => {});
};
for (const kind of ["pointerup", "pointercancel"]) {
  addEventListener(kind, () => {
    if (mode.isTouched) release = setTimeout(() => setMode({ isTouched: false }), 300);
  });
}
$("#picture").onclick = (event) => {
  if (!picture.frame || mode.isAsking) return;
  const part = nearestPart(picture.frame.parts, picture.locate(event), picture.reach(TAP_REACH));
  if (!part) toast("No part is there. On a fast belt, use “Teach a part”.", { isProblem: true });
  else if (part.cut_off) toast("That part is cut off by the edge of the picture.", { isProblem: true });
  else teachPart(part);
};
$("#teach").onclick = acting(() => {
  if (!mode.isCatching) requireUnlocked();
  if (mode.isPaused && picture.frame && !mode.isAsking) catchPart();
  if (!mode.isAsking) setMode({ isCatching: !mode.isCatching, isPaused: false });
});
$("#pause").onclick = acting(async () => {
  setMode({ isPaused: !mode.isPaused, isCatching: false });
  if (mode.isPaused && picture.frame) await hold(picture.frame);
});
$("#trigger").onclick = acting(() => call("POST", "trigger"));
addEventListener("hashchange", () => setMode({ isPaused: false, isCatching: false }));

onStatus((status) => ($("#trigger").hidden = status.trigger_mode === "picture"));

on("classes", (classes) => {
  const unnamed = classes.filter(({ name }) => /^part-\d+$/.test(name)).slice(-UNNAMED_SHOWN);
  const offer = (each) => {
    const namer = button("Name it", () => rename(each), ".primary");
    return make("div.card.row", make("b.grow", `New class: ${each.name}`), namer);
  };
  const facts = unnamed.map(({ id, name }) => [id, name]);
  fill($("#fresh"), facts, () => unnamed.map(offer));
});

$("#aid").addEventListener("toggle", () => picture.frame && showAid(picture.canvas, picture.frame));
setMode({});
