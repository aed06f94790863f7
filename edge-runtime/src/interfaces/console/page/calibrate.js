// Finding a threshold from the views, for a chosen rate of strangers passed.

import { LONG_PATIENCE_MS, call } from "./api.js";
import { ask, confirm, warning } from "./dialog.js";
import { $, acting, hideToast, make, toast } from "./dom.js";
import { readStatus } from "./feed.js";
import { number } from "./tune.js";

const OBJECTIONS = {
  "thin-evidence": "This would loosen the threshold on too little data.",
  "no-good-parts": "This would accept none of the good parts. Teach more views first.",
};

const percent = (share) => (100 * share).toFixed(1);
const rate = (share) =>
  share ? [`${percent(share.rate)}%`, make("p.hint", share.interval.map(percent).join("–"))] : "Unknown";

function table({ before, found }) {
  const row = (name, cell) => make("tr", make("th", name), make("td", cell(before)), make("td", cell(found)));
  return make(
    "table.figures",
    make("tr", make("td"), make("th", "Before"), make("th", "Found")),
    row("Threshold", ({ threshold }) => threshold.toFixed(4)),
    row("Strangers passed", (figures) => rate(figures.strangers_passed)),
    row("Good parts accepted", (figures) => rate(figures.good_accepted)),
  );
}

const undo = () => call("POST", "calibrate/undo").then(readStatus);

$("#calibrate").onsubmit = acting(async () => {
  const share = number($("#calibrate input"), "The share of strangers", { least: 0, most: 49 }) / 100;
  const send = (options) => call("POST", "calibrate", { strangers_passed: share, ...options }, LONG_PATIENCE_MS);
  toast("Trying each view…");
  const report = await send({ dry_run: true });
  hideToast();
  const objection = report.objection && (OBJECTIONS[report.objection] ?? report.objection);
  const build = () => [
    table(report),
    make("p.hint", "The ranges are 95% intervals, widened because views of one class are alike."),
    ...report.closest_strangers.map(({ stranger, nearest, score }) =>
      make("p.hint", `As a stranger, ${stranger} comes nearest to ${nearest} (${score.toFixed(4)}).`),
    ),
    ...report.warnings.map(warning),
    objection && make("b.warn", objection),
  ];
  const work = async () => {
    const { applied, found } = await send({ force: Boolean(objection) });
    if (!applied) throw new Error("The library has changed. Calibrate again.");
    await readStatus();
    toast(`Calibrated the threshold to ${found.threshold.toFixed(4)}.`, { undo });
  };
  await ask("Calibration", build, { label: objection ? "Apply all the same" : "Apply", work, isDanger: !!objection });
});

$("#calibrate").onreset = acting(() =>
  confirm("Undo the last calibration?", "The threshold before it applies again.", "Undo", async () => {
    await undo();
    toast("Undid the last calibration.");
  }),
);
