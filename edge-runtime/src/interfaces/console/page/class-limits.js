// How strictly one class is judged, and its bad parts.

import { get, url } from "./api.js";
import { ask, checkbox, textField, warning } from "./dialog.js";
import { button, make, setText, toast } from "./dom.js";
import { present } from "./feed.js";
import { number } from "./tune.js";
import { change, undoably } from "./undo.js";

const THRESHOLD = { least: 0.001, most: 1, isOptional: true, example: 0.95 };

function badPart({ id }, name) {
  const remove = () =>
    undoably(`Removed a bad part of ${name}.`, "DELETE", `bad-parts/${id}`).then(() => tile.remove());
  const picture = make("img.shot", { src: url(`bad-parts/${id}/picture`), alt: "A bad part", loading: "lazy" });
  const tile = make("div", picture, button("Remove", remove, ".danger"));
  return tile;
}

export async function editLimits({ id, name }) {
  const [before, badParts] = await Promise.all([get(`classes/${id}`), get(`classes/${id}/bad-parts`)]);
  const [onLabel, on] = checkbox("Look closely", before.close_look.on);
  const caption = make("span");
  const slider = make("input.slider", { type: "range", min: 0, max: 100, value: before.close_look.sensitivity });
  slider.oninput = () => setText(caption, `Sensitivity: ${slider.value}`);
  slider.oninput();
  const [thresholdLabel, threshold] = textField("Its own threshold", {
    value: before.threshold ?? "",
    placeholder: "The station's",
    inputMode: "decimal",
  });
  const build = () => [
    onLabel,
    !present().can_look_closely && warning("This model cannot look closely, so that check is skipped."),
    make("label", caption, slider),
    make("p.hint", "At 50 the learnt limits apply. Higher finds smaller faults, and rejects more good parts."),
    thresholdLabel,
    badParts.length > 0 && make("h2", "Bad parts"),
    badParts.length > 0 && make("div.views", ...badParts.map((part) => badPart(part, name))),
  ];
  const work = async () => {
    const own = number(threshold, "The threshold", THRESHOLD);
    const closeLook = { on: on.checked, sensitivity: Number(slider.value) };
    const limitsOf = ({ close_look: look, threshold }) => JSON.stringify([look, threshold]);
    if (limitsOf(await get(`classes/${id}`)) !== limitsOf(before))
      throw new Error("Somebody has changed these limits meanwhile. Cancel, and open them again.");
    const undos = [];
    const send = async (...parts) => undos.unshift((await change(...parts))[1]);
    if (closeLook.on !== before.close_look.on || closeLook.sensitivity !== before.close_look.sensitivity)
      await send("PATCH", `classes/${id}/close-look`, closeLook);
    if (own !== before.threshold) await send("PUT", `classes/${id}/threshold`, { threshold: own });
    const undo = () => undos.reduce((done, next) => done.then(next), Promise.resolve());
    if (undos.length > 0) toast(`Saved the limits of ${name}.`, { undo });
  };
  await ask(`Limits of ${name}`, build, { label: "Save", work });
}
