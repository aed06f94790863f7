// Drawing a class's gauges and its pick point, and what its stored parts measure.

import { LONG_PATIENCE_MS, get, inTurn } from "./api.js";
import { ask, textField, warning } from "./dialog.js";
import { button, choices, fill, make, setText, toast } from "./dom.js";
import { easel, trace } from "./easel.js";
import { present, whileOpen } from "./feed.js";
import { number } from "./tune.js";
import { change, undoably } from "./undo.js";

/** @typedef {{id: number, name: string}} Class */
/** @typedef {{min: ?number, max: ?number}} Limits */
/**
 * @typedef {Limits & {name: string, number: number, kind: string, unit?: string, is_learnt: boolean, trouble: ?string,
 *   good: (?number)[], bad: (?number)[]}} Gauge
 */

const KINDS = { width: "Width", holes: "Holes", colour: "Colour", look: "Look" };
/** @type {Record<string, string>} */
const HINTS = {
  width: "Drag a line from near one edge to near the other.",
  holes: "Drag a box around the holes. Its sides must not cut one.",
  colour: "Drag a box over an area of one colour.",
  look: "Drag a box over the place that matters, such as a screw.",
};
const LIMIT = { least: 0, most: 999_999, isOptional: true, example: 12.5 };
const BARS = 24;

/** @param {Partial<Limits>} limits */
function limitFields({ min, max }) {
  const field = (/** @type {string} */ label, /** @type {?number} */ value) =>
    textField(label, { value: value ?? "", placeholder: "Learnt", inputMode: "decimal" });
  const [[leastLabel, least], [mostLabel, most]] = [field("Least", min ?? null), field("Most", max ?? null)];
  const unit = present().mm_per_pixel ? "millimetres" : "pixels";
  const hint = `Leave both empty to learn them from the good parts. A width is in ${unit}.`;
  const read = () => ({ min: number(least, "The least", LIMIT), max: number(most, "The most", LIMIT) });
  return { element: make("div.stack", make("div.pairs", leastLabel, mostLabel), make("p.hint", hint)), read };
}

/** @param {Gauge} gauge */
function histogram({ good, bad, min, max }) {
  const all = [...good, ...bad, min, max].filter((value) => value !== null);
  const margin = (Math.max(...all) - Math.min(...all)) / 10 || 1;
  const [low, high] = [Math.min(...all) - margin, Math.max(...all) + margin];
  const share = (/** @type {number} */ value) => (value - low) / (high - low);
  const counts = [good, bad].map((values) =>
    Array.from(
      { length: BARS },
      (_, bar) => values.filter((each) => each !== null && Math.floor(share(each) * BARS) === bar).length,
    ),
  );
  const canvas = make("canvas.spread", {
    width: 480,
    height: 110,
    role: "img",
    ariaLabel: "What the stored parts measure",
  });
  const pen = canvas.getContext("2d");
  const [width, floor] = [canvas.width / BARS, canvas.height - 20];
  const step = floor / Math.max(4, ...counts[0].map((count, bar) => count + counts[1][bar]));
  counts[0].forEach((count, bar) => {
    pen.fillStyle = "#ff7d73";
    pen.fillRect(bar * width + 1, floor, width - 2, -step * (count + counts[1][bar]));
    pen.fillStyle = "#4ade80";
    pen.fillRect(bar * width + 1, floor, width - 2, -step * count);
  });
  Object.assign(pen, { fillStyle: "#fbc84b", font: "16px system-ui", textAlign: "center" });
  for (const limit of [min, max].filter((value) => value !== null)) {
    pen.fillRect(share(limit) * canvas.width - 1, 0, 2, floor + 4);
    pen.fillText(String(limit), share(limit) * canvas.width, canvas.height - 2);
  }
  return canvas;
}

/** @param {Gauge} gauge */
function summary({ good, bad, min, max, unit, is_learnt: isLearnt }) {
  const passed = (/** @type {(?number)[]} */ values) =>
    values.filter((value) => value !== null && value >= (min ?? value) && value <= (max ?? value)).length;
  const range = min === null ? `At most ${max}` : max === null ? `At least ${min}` : `From ${min} to ${max}`;
  const limits = `${range}${unit ? ` ${unit}` : ""}${isLearnt ? ", as learnt" : ""}`;
  return `${limits}. It passes ${passed(good)} of ${good.length} good parts, and ${passed(bad)} of ${bad.length} bad ones.`;
}

/** @type {(id: number, gauge: {name: string, view?: number, shape?: object}) => Promise<void>} */
async function save(id, gauge) {
  const [, undo] = await change("POST", `classes/${id}/gauges`, gauge, LONG_PATIENCE_MS);
  toast(`Saved the gauge ${gauge.name.trim()}.`, { undo });
}

/**
 * Resolves with whether one was saved.
 * @param {Class} owner
 * @param {number} view
 */
export async function drawGauge({ id }, view) {
  const { element, canvas, clear, pointOf } = await easel(view, "The gauge's place");
  const [[nameLabel, name], limits, hint] = [textField("Name", { required: true }), limitFields({}), make("p.hint")];
  let kind = "width";
  /** @type {[number, number][]} */
  let ends = [];
  const draw = () => {
    const pen = clear();
    if (ends.length === 0) return;
    const [[x, y], [toX, toY]] = ends;
    trace(pen, { name: "", points: kind === "width" ? ends : [ends[0], [toX, y], ends[1], [x, toY]] }, "#fbc84b");
  };
  canvas.onpointerdown = (/** @type {PointerEvent} */ event) => {
    canvas.setPointerCapture(event.pointerId);
    ends = [pointOf(event), pointOf(event)];
  };
  canvas.onpointermove = (/** @type {PointerEvent} */ event) => {
    if (canvas.hasPointerCapture(event.pointerId)) ends[1] = pointOf(event);
    draw();
  };
  const kinds = choices(KINDS, (/** @type {string} */ value) => {
    kind = value;
    setText(hint, HINTS[kind]);
    draw();
  });
  const work = async () => {
    if (ends.length === 0) throw new Error(HINTS[kind]);
    const taken = (await get(`classes/${id}/gauges`, LONG_PATIENCE_MS)).map((/** @type {Gauge} */ gauge) => gauge.name);
    if (taken.includes(name.value.trim())) throw new Error("The class has a gauge of that name. Remove it first.");
    const [[x, y], [toX, toY]] = ends;
    const area = [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)];
    const shape = { [kind]: kind === "width" ? ends.flat() : area };
    await save(id, { name: name.value, view, shape, ...limits.read() });
  };
  return ask("Draw a gauge", () => [kinds, element, hint, nameLabel, limits.element], { label: "Save", work });
}

/**
 * @param {Class} owner
 * @param {number} view
 */
export async function drawPickPoint({ id }, view) {
  const { element, canvas, clear, pointOf } = await easel(view, "The pick point");
  /** @type {?[number, number]} */
  let at = null;
  canvas.onpointerdown = (/** @type {PointerEvent} */ event) => {
    at = pointOf(event);
    trace(clear(), { name: "", points: [at] }, "#fbc84b");
  };
  const hint = "Tap where the robot takes a part that lies this way up. Without a tap, that is its middle.";
  const work = () => undoably("Saved the pick point.", "PUT", `classes/${id}/pick-point`, { view, at });
  await ask("Pick point", () => [element, make("p.hint", hint)], { label: "Save", work });
}

/** @param {Class} owner */
export async function showGauges(owner) {
  const [{ id, name }, list] = [owner, make("div.stack")];
  const card = (/** @type {Gauge} */ gauge) => {
    const edit = () => {
      const limits = limitFields(gauge.is_learnt ? {} : gauge);
      const work = () => save(id, { name: gauge.name, ...limits.read() });
      const build = () => [histogram(gauge), limits.element];
      return ask(`Limits of ${gauge.name}`, build, { label: "Save", work }).then(read);
    };
    const remove = () => undoably(`Removed the gauge ${gauge.name}.`, "DELETE", `classes/${id}/gauges/${gauge.number}`);
    return make(
      "div.stack.gauge",
      make("h2", `${gauge.number}. ${gauge.name} (${gauge.kind})`),
      gauge.trouble
        ? warning(`It ${gauge.trouble}, so every part is rejected.`)
        : [histogram(gauge), make("p.hint", summary(gauge))],
      make(
        "div.pairs",
        button("Limits", edit),
        button("Remove", () => remove().then(read), ".danger"),
      ),
    );
  };
  const read = inTurn(async () => {
    const gauges = await get(`classes/${id}/gauges`, LONG_PATIENCE_MS);
    fill(list, gauges, () => gauges.map(card));
  });
  const [[first]] = await Promise.all([get(`classes/${id}/views`), read()]);
  const build = () => [
    list,
    button("Draw a gauge", () => drawGauge(owner, first.id).then(read), ".primary"),
    make("p.hint", "To draw on another face of the part, choose one of its views under Views."),
  ];
  await whileOpen(ask(`Gauges of ${name}`, build, null, "Close"), read);
}
