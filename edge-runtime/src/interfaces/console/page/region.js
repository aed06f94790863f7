// Dragging the region of interest.

import { $, acting, clamp, make, place } from "./dom.js";
import { known } from "./feed.js";
import { Picture } from "./picture.js";
import { tune } from "./programs.js";

const MIN_SIDE = 32;
/** How near a corner a finger must land, in the screen's pixels. */
const GRIP = 44;

const form = $("#region");
const fields = [...form.querySelectorAll("input")];
const picture = new Picture($(".picture", form), draw);
const outline = picture.element.appendChild(make("div.region", make("i"), make("i"), make("i"), make("i")));

/** Null until it is edited. */
let draft = null;
let drag = null;

const size = () => [picture.frame.width, picture.frame.height];
const current = () => draft ?? known.status?.region ?? [0, 0, ...size()];

function draw() {
  if (!picture.frame) return;
  place(outline, current(), picture.frame);
  fields.forEach((field, index) => field !== document.activeElement && (field.value = current()[index]));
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
    document.activeElement.blur();
    picture.element.setPointerCapture(event.pointerId);
    drag = grab(picture.locate(event));
  },
  onpointermove(event) {
    if (!drag) return;
    draft = fit(drag(picture.locate(event)));
    draw();
  },
});
picture.element.addEventListener("lostpointercapture", () => (drag = null));
form.oninput = () => {
  draft = fields.map((field) => Number(field.value));
  draw();
};

async function save(region) {
  await tune({ region }, "region");
  show();
}

form.onsubmit = acting(() => {
  if (!picture.frame) throw new Error("There is no picture to set the region in.");
  document.activeElement.blur();
  return save(fit(current()));
});
form.onreset = acting(() => save(null));

export function show() {
  draft = null;
  draw();
}
