// Dragging the region of interest.

import { $, clamp, make, place } from "./dom.js";
import { Picture } from "./picture.js";
import { number, setField, tuningForm } from "./tune.js";

const MIN_SIDE = 32;
/** How near a corner a finger must land, in the screen's pixels. */
const GRIP = 44;

const form = $("#region");
const fields = [...form.querySelectorAll("input")];
const picture = new Picture($(".picture", form), draw);
const outline = picture.element.appendChild(make("div.region", make("i"), make("i"), make("i"), make("i")));

/** What the outline shows: the region in force, or one that is being tried. Null is the whole picture. */
let shown = null;
let isTyped = false;
let drag = null;

const size = () => [picture.frame.width, picture.frame.height];
const current = () => shown ?? (picture.frame && [0, 0, ...size()]);

function draw() {
  if (picture.frame) place(outline, current(), picture.frame);
  if (!isTyped) for (const [index, field] of fields.entries()) setField(field, current()?.[index]);
}

function display(region) {
  [shown, isTyped] = [region, false];
  draw();
}

/** The nearest region that lies in the picture. */
function fit([x, y, width, height]) {
  const sides = [width, height].map((side, axis) => clamp(Math.round(side), MIN_SIDE, size()[axis]));
  return [...[x, y].map((start, axis) => clamp(Math.round(start), 0, size()[axis] - sides[axis])), ...sides];
}

function between(anchor, pointer) {
  const [x, y] = pointer.map((at, axis) => clamp(at, 0, size()[axis]));
  return [Math.min(anchor[0], x), Math.min(anchor[1], y), Math.abs(anchor[0] - x), Math.abs(anchor[1] - y)];
}

/** What a drag that starts here makes of each later place of the pointer. */
function grab([x, y]) {
  const [left, top, width, height] = fit(current());
  const [nearX, farX] = x < left + width / 2 ? [left, left + width] : [left + width, left];
  const [nearY, farY] = y < top + height / 2 ? [top, top + height] : [top + height, top];
  if (Math.hypot(x - nearX, y - nearY) < picture.reach(GRIP)) {
    return ([toX, toY]) => between([farX, farY], [nearX + toX - x, nearY + toY - y]);
  }
  const isInside = x > left && x < left + width && y > top && y < top + height;
  const canMove = width < size()[0] || height < size()[1];
  return isInside && canMove
    ? ([toX, toY]) => [left + toX - x, top + toY - y, width, height]
    : (to) => between([x, y], to);
}

Object.assign(picture.element, {
  onpointerdown(event) {
    if (!picture.frame) return;
    $(":focus")?.blur();
    picture.element.setPointerCapture(event.pointerId);
    drag = grab(picture.locate(event));
  },
  onpointermove(event) {
    if (!drag) return;
    markEdited();
    display(fit(drag(picture.locate(event))));
  },
});
picture.element.addEventListener("lostpointercapture", () => (drag = null));

function typed() {
  if (!picture.frame) throw new Error("There is no picture to set the region in.");
  const region = ["Left", "Top", "Width", "Height"].map((name, index) =>
    number(fields[index], name, { least: index < 2 ? 0 : MIN_SIDE, most: 8192, isWhole: true }),
  );
  ["wide", "high"].forEach((extent, axis) => {
    const end = region[axis] + region[axis + 2];
    if (end <= size()[axis]) return;
    throw new Error(`The region would end at ${end}, and the picture is only ${size()[axis]} pixels ${extent}.`);
  });
  return region;
}

form.oninput = () => {
  isTyped = true;
  try {
    shown = typed();
    draw();
  } catch {
    // It is half typed, and is refused in words if it is applied like that.
  }
};

const markEdited = tuningForm(form, "region", {
  read: () => ({ region: typed() }),
  keys: ["region"],
  show: (status) => display(status.region),
});
