// Drawing masks, and the smallest and largest part.

import { $, acting, clamp, make, place } from "./dom.js";
import { known } from "./feed.js";
import { Picture } from "./picture.js";
import { tune } from "./programs.js";

const MAX_MASKS = 8;
/** A finger that moves less than this has tapped, in the screen's pixels. */
const SLIP = 12;

const form = $("#masks");
const picture = new Picture($(".picture", form), draw);
const overlay = picture.element.appendChild(make("div"));

/** Null until they are edited. */
let edited = null;
/** Where the finger came down, and the box that it has drawn since. */
let drag = null;

const current = () => edited ?? known.status?.masks ?? [];

function draw() {
  const { frame } = picture;
  if (!frame) return;
  const region = known.status?.region;
  const sized = ({ box, diameter }) => place(make("div.box.high", make("span", `${diameter} px`)), box, frame);
  overlay.replaceChildren(
    ...(region ? [place(make("div.region"), region, frame)] : []),
    ...[...current(), drag?.box].filter(Boolean).map((box) => place(make("div.mask"), box, frame)),
    ...frame.parts.map(sized),
  );
}

function point(event) {
  const size = [picture.frame.width, picture.frame.height];
  return picture.locate(event).map((at, axis) => clamp(Math.round(at), 0, size[axis]));
}

function withoutMaskAt([x, y]) {
  const reach = picture.reach(SLIP);
  const isHit = ([left, top, width, height]) =>
    Math.hypot(Math.max(left - x, 0, x - left - width), Math.max(top - y, 0, y - top - height)) <= reach;
  const hit = current().findLast(isHit);
  return current().filter((mask) => mask !== hit);
}

Object.assign(picture.element, {
  onpointerdown(event) {
    if (!picture.frame) return;
    picture.element.setPointerCapture(event.pointerId);
    drag = { from: point(event), box: null };
  },
  onpointermove(event) {
    if (!drag) return;
    const to = point(event);
    const sides = to.map((at, axis) => Math.max(1, Math.abs(at - drag.from[axis])));
    if (drag.box || Math.hypot(...sides) >= picture.reach(SLIP)) {
      drag.box = [...to.map((at, axis) => Math.min(at, drag.from[axis])), ...sides];
    }
    draw();
  },
  onpointerup: acting(() => {
    if (!drag) return;
    if (drag.box && current().length >= MAX_MASKS) throw new Error(`There may be ${MAX_MASKS} masks at most.`);
    edited = drag.box ? [...current(), drag.box] : withoutMaskAt(drag.from);
  }),
});
picture.element.addEventListener("lostpointercapture", () => {
  drag = null;
  draw();
});

function showMasks() {
  edited = null;
  draw();
}

form.onsubmit = acting(() => tune({ masks: current() }, "masks").then(showMasks));
form.onreset = acting(() => tune({ masks: null }, "masks").then(showMasks));

const sizes = $("#part-sizes");
const fields = [...sizes.querySelectorAll("input")];
const showSizes = () => fields.forEach((field) => (field.value = known.status?.[field.name] ?? ""));
const saveSizes = (valueOf) =>
  tune(Object.fromEntries(fields.map((field) => [field.name, valueOf(field)])), "sizes of parts").then(showSizes);

sizes.onsubmit = acting(() => saveSizes((field) => (field.value === "" ? null : field.valueAsNumber)));
sizes.onreset = acting(() => saveSizes(() => null));

export function show() {
  showMasks();
  showSizes();
}
