// Painting areas on a view, for the close look to ignore or to watch.

import { get, url } from "./api.js";
import { ask } from "./dialog.js";
import { button, clamp, make } from "./dom.js";
import { undoably } from "./undo.js";

const MAX_DABS = 500;
/** As a share of the picture's width. */
const RADIUS = 0.04;
const BRUSHES = { ignore: "Ignore", watch: "Watch", erase: "Erase" };
const INKS = { ignore: "#2668b8", watch: "#fbc84b" };
const WIDTH = 480;

export async function paintView(id) {
  const picture = make("img", { src: url(`views/${id}/picture`), alt: "The view", draggable: false });
  let [dabs] = await Promise.all([get(`views/${id}/dabs`), picture.decode()]);
  const aspect = picture.naturalHeight / picture.naturalWidth;
  const canvas = make("canvas", { width: WIDTH, height: WIDTH * aspect, ariaLabel: "Painted areas" });
  let brush;

  function draw() {
    const pen = canvas.getContext("2d");
    pen.clearRect(0, 0, canvas.width, canvas.height);
    for (const { paint, x, y, radius } of dabs) {
      pen.fillStyle = INKS[paint];
      pen.beginPath();
      pen.arc(x * canvas.width, y * canvas.height, radius * WIDTH, 0, 2 * Math.PI);
      pen.fill();
    }
  }

  function dab({ clientX, clientY, buttons }) {
    if (buttons !== 1) return;
    const { left, top, width, height } = canvas.getBoundingClientRect();
    const [x, y] = [(clientX - left) / width, (clientY - top) / height].map((share) => clamp(share, 0, 1));
    const gap = (other) => Math.hypot(other.x - x, (other.y - y) * aspect);
    const isCovered = dabs.some((other) => other.paint === brush && gap(other) < RADIUS / 2);
    dabs = dabs.filter((other) => other.paint === brush || gap(other) > RADIUS);
    if (brush !== "erase" && !isCovered && dabs.length < MAX_DABS) dabs.push({ paint: brush, x, y, radius: RADIUS });
    draw();
  }

  const brushes = Object.entries(BRUSHES).map(([value, label]) =>
    make("button", { type: "button", value, onclick: () => choose(value) }, label),
  );
  function choose(value) {
    brush = value;
    for (const each of brushes) each.ariaPressed = String(each.value === value);
  }

  Object.assign(canvas, { onpointerdown: dab, onpointermove: dab });
  choose("ignore");
  draw();
  const build = () => [
    make("div.row.fields", brushes),
    make("div.easel", picture, canvas),
    make("p.hint", "Ignore what differs on good parts, such as a date code. Watch where a small fault matters."),
    button("Clear all", () => draw((dabs = []))),
  ];
  const work = () => undoably("Saved the painted areas.", "PUT", `views/${id}/dabs`, dabs);
  await ask("Paint areas", build, { label: "Save", work });
}
