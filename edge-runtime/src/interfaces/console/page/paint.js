// Painting areas on a view, for the close look to ignore.

import { get } from "./api.js";
import { ask } from "./dialog.js";
import { button, choices, make } from "./dom.js";
import { WIDTH, easel } from "./easel.js";
import { undoably } from "./undo.js";

const MAX_DABS = 500;
/** As a share of the picture's width. */
const RADIUS = 0.04;

export async function paintView(id) {
  let [dabs, { element, canvas, aspect, clear, pointOf }] = await Promise.all([
    get(`views/${id}/dabs`),
    easel(id, "Painted areas"),
  ]);
  let brush;

  function draw() {
    const pen = clear();
    pen.fillStyle = "#2668b88c";
    pen.beginPath();
    for (const { x, y, radius } of dabs) {
      pen.moveTo(x * canvas.width, y * canvas.height);
      pen.arc(x * canvas.width, y * canvas.height, radius * WIDTH, 0, 2 * Math.PI);
    }
    pen.fill();
  }

  function dab(event) {
    if (event.buttons !== 1) return;
    const [x, y] = pointOf(event);
    const gap = (other) => Math.hypot(other.x - x, (other.y - y) * aspect);
    if (brush === "erase") dabs = dabs.filter((other) => gap(other) > RADIUS);
    else if (dabs.length < MAX_DABS && dabs.every((other) => gap(other) >= RADIUS / 2))
      dabs.push({ paint: "ignore", x, y, radius: RADIUS });
    draw();
  }

  Object.assign(canvas, { onpointerdown: dab, onpointermove: dab });
  draw();
  const build = () => [
    choices({ ignore: "Ignore", erase: "Erase" }, (value) => (brush = value)),
    element,
    make("p.hint", "Ignore what differs on good parts, such as a date code."),
    button("Clear all", () => {
      dabs = [];
      draw();
    }),
  ];
  const work = () => undoably("Saved the painted areas.", "PUT", `views/${id}/dabs`, dabs);
  await ask("Paint areas", build, { label: "Save", work });
}
