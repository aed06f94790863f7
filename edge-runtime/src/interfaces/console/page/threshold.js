// Setting the threshold over a histogram of recent scores. Scores crowd near 0 and 1, so the axis is in log-odds.

import { get, inTurn } from "./api.js";
import { $, clamp, make, setText } from "./dom.js";
import { known, onStatus } from "./feed.js";
import { number, setField, tuningForm } from "./tune.js";
import * as words from "./words.js";

const [LOWEST, HIGHEST] = [-5, 8];
const BARS = 39;
const STEP = 0.1;
const TICKS = [0.01, 0.1, 0.5, 0.9, 0.99, 0.999];

const form = $("#threshold");
const [slider, field] = form.querySelectorAll("input");

const logit = (score) => clamp(Math.log(score / (1 - score)), LOWEST, HIGHEST);
const sigmoid = (odds) => 1 / (1 + Math.exp(-odds));
const share = (score) => (logit(score) - LOWEST) / (HIGHEST - LOWEST);

let scores = [];
/** What the marker shows: the threshold in force, or one that is being tried. */
let shown = null;

/** What a person has typed is shown as it is, and what was computed is rounded. */
const inForce = ({ threshold, threshold_source: source }) =>
  ["program", "settings"].includes(source) ? threshold : Number(threshold.toFixed(4));

function draw() {
  if (!known.status || shown === null) return;
  const counts = Array(BARS).fill(0);
  for (const score of scores) counts[Math.min(Math.floor(share(score) * BARS), BARS - 1)] += 1;
  const bar = (count, index) => {
    const element = make((index + 0.5) / BARS < share(shown) ? "div.below" : "div", {
      title: words.count(count, "part"),
    });
    // The root keeps one stranger visible beside a thousand good parts.
    element.style.height = `${100 * Math.sqrt(count / Math.max(1, ...counts))}%`;
    return element;
  };
  $("#histogram").replaceChildren(...counts.map(bar));
  $("#histogram").style.setProperty("--at", `${100 * share(shown)}%`);
  slider.value = logit(shown);
  const reaching = scores.filter((score) => score >= shown).length;
  const effect = scores.length
    ? `${reaching} of the last ${words.count(scores.length, "score")} reach it.`
    : "No scores yet.";
  const source = words.THRESHOLD_SOURCES[known.status.threshold_source];
  setText($("#effect"), `${effect} In force: ${inForce(known.status)}, from ${source}.`);
}

function display(threshold) {
  shown = threshold;
  setField(field, threshold);
  draw();
}

const typed = () => number(field, "The threshold", { least: 0.0001, most: 1, example: "0.95" });
const markEdited = tuningForm(form, "threshold", {
  read: () => ({ threshold: typed() }),
  keys: ["threshold"],
  show: (status) => display(inForce(status)),
});

function editOdds(odds) {
  markEdited();
  display(Number(sigmoid(clamp(odds, LOWEST, HIGHEST)).toFixed(4)));
}

Object.assign(slider, { min: LOWEST, max: HIGHEST, oninput: () => editOdds(Number(slider.value)) });
field.oninput = () => {
  try {
    shown = typed();
    draw();
  } catch {
    // It is half typed, and is refused in words if it is applied like that.
  }
};
for (const stepper of form.querySelectorAll("[data-step]")) {
  stepper.onclick = () => shown !== null && editOdds(logit(shown) + STEP * stepper.dataset.step);
}
for (const tick of TICKS) $("#ticks").appendChild(make("span", tick)).style.left = `${100 * share(tick)}%`;

export const show = inTurn(async () => {
  scores = await get("scores");
  draw();
});

onStatus(() => location.hash === "#tune" && show().catch(() => {}));
