// Setting the threshold over a histogram of recent scores. Scores crowd near 0 and 1, so the axis is in log-odds.

import { get } from "./api.js";
import { $, acting, clamp, make, setText } from "./dom.js";
import { known, on } from "./feed.js";
import { tune } from "./programs.js";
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
/** Null until it is edited. */
let draft = null;

const current = () => draft ?? known.status.threshold;

function draw() {
  if (!known.status) return;
  const counts = Array(BARS).fill(0);
  for (const score of scores) counts[Math.min(Math.floor(share(score) * BARS), BARS - 1)] += 1;
  const bar = (count, index) => {
    const element = make((index + 0.5) / BARS < share(current()) ? "div.below" : "div", {
      title: words.count(count, "part"),
    });
    // The root keeps one stranger visible beside a thousand good parts.
    element.style.height = `${100 * Math.sqrt(count / Math.max(1, ...counts))}%`;
    return element;
  };
  $("#histogram").replaceChildren(...counts.map(bar));
  $("#histogram").style.setProperty("--at", `${100 * share(current())}%`);
  slider.value = logit(current());
  if (field !== document.activeElement) field.value = Number(current().toFixed(4));
  const reaching = scores.filter((score) => score >= current()).length;
  const effect = scores.length
    ? `${reaching} of the last ${words.count(scores.length, "score")} reach it.`
    : "No scores yet.";
  const source = words.THRESHOLD_SOURCES[known.status.threshold_source];
  setText($("#effect"), `${effect} In force: ${Number(known.status.threshold.toFixed(4))}, from ${source}.`);
}

function edit(threshold) {
  draft = threshold;
  draw();
}

const editOdds = (odds) => edit(Number(sigmoid(clamp(odds, LOWEST, HIGHEST)).toFixed(4)));

async function save(threshold) {
  document.activeElement.blur();
  await tune({ threshold }, "threshold");
  edit(null);
}

Object.assign(slider, { min: LOWEST, max: HIGHEST, oninput: () => editOdds(Number(slider.value)) });
field.oninput = () => field.checkValidity() && edit(field.valueAsNumber);
for (const stepper of form.querySelectorAll("[data-step]")) {
  stepper.onclick = () => editOdds(logit(current()) + STEP * stepper.dataset.step);
}
form.onsubmit = acting(() => save(current()));
form.onreset = acting(() => save(null));
for (const tick of TICKS) $("#ticks").appendChild(make("span", tick)).style.left = `${100 * share(tick)}%`;

async function load() {
  scores = await get("scores");
  draw();
}

const refresh = acting(load);
on("status", (status) => status && location.hash === "#tune" && refresh());

export function show() {
  draft = null;
  return load();
}
