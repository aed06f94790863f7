// The Live page: the verdict, the picture with its parts, and teaching by a tap.

import { call } from "./api.js";
import { rename } from "./classes.js";
import { $, acting, button, make, place, setText, toast } from "./dom.js";
import { known, on } from "./feed.js";
import { Picture, closeUp } from "./picture.js";
import { askWhatItShows } from "./teach.js";
import * as words from "./words.js";

const LATEST_PARTS = 6;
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
  const region = known.status?.region;
  overlay.replaceChildren(
    ...(region ? [place(make("div.region"), region, frame)] : []),
    ...(known.status?.masks ?? []).map((mask) => place(make("div.mask"), mask, frame)),
    ...frame.parts.map(box),
  );
  if (mode.isCatching) catchPart();
}

function box({ box, decision, passed, ignored }) {
  const label = decision && `${passed ? "✓" : "✕"} ${words.identity(decision)} ${words.score(decision.score)}`;
  const element = make("div.box", make("span", ignored ? `Ignored: ${words.ignored(ignored)}` : label));
  if (decision) element.classList.add(passed ? "passed" : "rejected");
  element.classList.toggle("high", box[1] < picture.reach(30));
  element.classList.toggle("far", box[0] > 0.55 * picture.frame.width);
  return place(element, box, picture.frame);
}

function nearestPart(parts, [x, y], reach) {
  const gap = ({ box: [left, top, width, height] }) =>
    Math.hypot(Math.max(left - x, 0, x - left - width), Math.max(top - y, 0, y - top - height));
  const offCentre = ({ box: [left, top, width, height] }) => Math.hypot(left + width / 2 - x, top + height / 2 - y);
  return parts.filter((part) => gap(part) <= reach).sort((a, b) => gap(a) - gap(b) || offCentre(a) - offCentre(b))[0];
}

function catchPart() {
  const { parts, width, height } = picture.frame;
  const part = nearestPart(
    parts.filter((part) => !part.cut_off),
    [width / 2, height / 2],
    Infinity,
  );
  if (part) teachPart(part);
}

const hold = () => call("POST", "live/hold", { frame: picture.frame.frame });

function teachPart(part) {
  const { frame } = picture;
  const send = (shows) => call("POST", "teach", { frame: frame.frame, track: part.track, ...shows });
  setMode({ isAsking: true, isCatching: false });
  const ask = acting(async () => {
    if (known.status?.lock) throw new Error("Teaching is locked. See the Station page.");
    await hold();
    await askWhatItShows(closeUp(frame, part.box), part.decision?.nearest, send);
  });
  ask().finally(() => setMode({ isAsking: false, isPaused: false }));
}

// The picture stands still under a finger, so the part that is taught is the one that was touched.
let release;
$("#picture").onpointerdown = () => {
  clearTimeout(release);
  setMode({ isTouched: true });
  if (picture.frame) hold().catch(() => {});
};
for (const kind of ["pointerup", "pointercancel"]) {
  addEventListener(kind, () => mode.isTouched && (release = setTimeout(() => setMode({ isTouched: false }), 300)));
}
$("#picture").onclick = (event) => {
  if (!picture.frame || mode.isAsking) return;
  const part = nearestPart(picture.frame.parts, picture.locate(event), picture.reach(TAP_REACH));
  if (!part) toast("No part is there. On a fast belt, use “Teach a part”.", true);
  else if (part.cut_off) toast("That part is cut off by the edge of the picture.", true);
  else teachPart(part);
};
$("#teach").onclick = () => {
  if (mode.isPaused) catchPart();
  if (!mode.isAsking) setMode({ isCatching: !mode.isCatching, isPaused: false });
};
$("#pause").onclick = acting(async () => {
  setMode({ isPaused: !mode.isPaused, isCatching: false });
  if (mode.isPaused && picture.frame) await hold();
});
$("#trigger").onclick = acting(() => call("POST", "trigger"));
addEventListener("hashchange", () => setMode({ isPaused: false, isCatching: false }));

/** Its look, sign, headline and two further lines. */
function banner(status) {
  if (!status) return ["stopped", "!", "NO ANSWER", "Out of reach", ""];
  if (!status.ready) return ["stopped", "!", "NOT READY", "Nothing passes", ""];
  const { last } = status;
  if (!last) return ["waiting", "…", "READY", "Waiting for a part", ""];
  const nearest = last.verdict === "unfamiliar" && last.nearest !== null && `nearest ${last.nearest}`;
  const detail = [`Part ${last.number}`, words.score(last.score), nearest].filter(Boolean).join(" · ");
  return [...(last.passed ? ["passed", "✓", "PASS"] : ["rejected", "✕", "REJECT"]), words.identity(last), detail];
}

on("status", (status) => {
  const [look, ...texts] = banner(status);
  $("#verdict").className = look;
  ["b", "strong", "span", "small"].forEach((line, index) => setText($(line, $("#verdict")), texts[index]));
  if (!status) return;
  const parts = status.passed + status.rejected;
  setText($("#passed"), status.passed.toLocaleString());
  setText($("#rejected"), status.rejected.toLocaleString());
  setText($("#yield"), parts ? `${(Math.floor((1000 * status.passed) / parts) / 10).toLocaleString()}%` : "–");
  setText($("#rate"), Math.round(status.parts_per_minute));
  $("#trigger").hidden = status.trigger_mode === "picture";
});

on("verdict", (verdict) => {
  const action = verdict.passed ? make("b.pass", "✓ Pass") : make("b.reject", "✕ Reject");
  const part = make("span.grow", words.identity(verdict), verdict.part_id && make("p.hint", `Id ${verdict.part_id}`));
  $("#latest").prepend(make("li", action, part, words.score(verdict.score)));
  $("#latest").children[LATEST_PARTS]?.remove();
});

on("classes", (classes) => {
  const unnamed = classes.filter(({ name }) => /^part-\d+$/.test(name)).slice(-UNNAMED_SHOWN);
  const offer = (each) =>
    make(
      "div.card.row",
      make("b.grow", `New class: ${each.name}`),
      button("Name it", () => rename(each), ".primary"),
    );
  $("#fresh").replaceChildren(...unnamed.map(offer));
});

setMode({});
