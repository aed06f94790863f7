// Drawing masks.

import { $, acting, clamp, make, place } from "./dom.js";
import { Picture, gapTo, regionAndMasks } from "./picture.js";
import { tuningForm } from "./tune.js";

const MAX_MASKS = 8;
/** A finger that moves less than this has tapped, in the screen's pixels. */
const SLIP = 12;

const form = $("#masks");
const picture = new Picture($(".picture", form), draw);
const overlay = picture.element.appendChild(make("div"));

/** Those in force, or those that are being tried. */
let shown = [];
/** Where the finger came down, and the box that it has drawn since. */
let drag = null;

function draw() {
  const { frame } = picture;
  if (!frame) return;
  const sized = ({ box, diameter }) => place(make("div.box.high", make("span", `${diameter} px`)), box, frame);
  overlay.replaceChildren(...regionAndMasks([...shown, drag?.box].filter(Boolean), frame), ...frame.parts.map(sized));
}

function point(event) {
  const size = [picture.frame.width, picture.frame.height];
  return picture.locate(event).map((at, axis) => clamp(Math.round(at), 0, size[axis]));
}

function withoutMaskAt(at) {
  const hit = shown.findLast((mask) => gapTo(mask, at) <= picture.reach(SLIP));
  return shown.filter((mask) => mask !== hit);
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
    if (drag.box && shown.length >= MAX_MASKS) throw new Error(`There may be ${MAX_MASKS} masks at most.`);
    markEdited();
    shown = drag.box ? [...shown, drag.box] : withoutMaskAt(drag.from);
  }),
});
picture.element.addEventListener("lostpointercapture", () => {
  drag = null;
  draw();
});

const markEdited = tuningForm(form, "masks", {
  read: () => ({ masks: shown }),
  keys: ["masks"],
  show(status) {
    shown = status.masks;
    draw();
  },
});
