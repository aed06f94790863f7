// Correcting the views' sizes from one known part.

import { call } from "./api.js";
import { ask, checkbox, confirm, warning } from "./dialog.js";
import { $, acting, button, hideToast, make, toast } from "./dom.js";
import { known, readClasses } from "./feed.js";
import { closeUp, hold, nextFrame } from "./picture.js";
import { count } from "./words.js";

const WAIT_MS = 20_000;

/** The next frame with just one whole part, which the station then keeps. */
async function catchPart() {
  const deadline = performance.now() + WAIT_MS;
  for (let frame; performance.now() < deadline; ) {
    frame = await nextFrame(frame);
    const whole = frame.parts.filter((part) => !part.cut_off);
    if (whole.length !== 1) continue;
    await hold(frame);
    return [frame, whole[0]];
  }
  throw new Error("No part came. Put one whole part in view, by itself.");
}

const undo = () => call("POST", "rescale/undo");

function offer(report, send) {
  const older = report.classes.filter(({ rescaled }) => rescaled > 0);
  const boxes = older.map(({ name, rescaled, views }) =>
    checkbox(`${name}: ${rescaled} of ${count(views, "view")}`, true),
  );
  const build = () => [
    make("p", `The part is ${report.factor.toFixed(3)} times its taught size.`),
    make(
      "p.hint",
      older.length ? "Untick any class that was first taught since the change." : "Nothing needs to change.",
    ),
    ...boxes.map(([label]) => label),
    ...report.warnings.map(warning),
  ];
  const work = async () => {
    const keep = older.filter((_, index) => !boxes[index][1].checked).map(({ id }) => id);
    toast(`Rescaled ${count((await send({ keep })).rescaled, "view")}.`, { undo });
  };
  return ask("Sizes", build, older.length ? { label: "Rescale", work } : null, older.length ? "Cancel" : "Close");
}

$("#sizes").onsubmit = acting(async () => {
  toast("Waiting for a part…");
  const [[frame, part]] = await Promise.all([catchPart(), readClasses()]);
  hideToast();
  const build = (close) => {
    const choice = ({ id, name }) =>
      button(name, async () => {
        const send = (options) =>
          call("POST", "rescale", { frame: frame.frame, track: part.track, class_id: id, ...options });
        close([await send({ dry_run: true }), send]);
      });
    const hint = make("p.hint", "Be sure of it: an M8 that is called an M6 would make every M8 pass as one.");
    return [make("div.beside", closeUp(frame, part.box), hint), make("div.pairs.choices", known.classes.map(choice))];
  };
  const measured = await ask("Which class is this?", build);
  if (measured) await offer(...measured);
});

$("#sizes").onreset = acting(() =>
  confirm("Undo the last rescale?", "Its views go back to the sizes that they had.", "Undo", async () => {
    await undo();
    toast("Undid the last rescale.");
  }),
);
