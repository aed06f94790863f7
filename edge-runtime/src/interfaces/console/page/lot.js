// The counters, and the lot.

import { call } from "./api.js";
import { ask, checkbox, confirm, textField } from "./dialog.js";
import { $, acting, make, setText } from "./dom.js";
import { onStatus, present, readStatus } from "./feed.js";
import * as words from "./words.js";

onStatus((status) => {
  const { passed, rejected, overruled, since } = status.counts;
  const parts = passed + rejected;
  setText($("#passed"), passed.toLocaleString());
  setText($("#rejected"), rejected.toLocaleString());
  setText($("#yield"), parts ? `${(Math.floor((1000 * passed) / parts) / 10).toLocaleString()}%` : "–");
  setText($("#rate"), Math.round(status.parts_per_minute));
  const facts = [
    `Since ${words.time(since)}`,
    status.lot === null ? "No lot" : `Lot ${status.lot}`,
    overruled > 0 && `${words.count(overruled, "reject")} had passed at first`,
  ];
  setText($("#since"), facts.filter(Boolean).join(" · "));
});

const reset = () => call("POST", "counts/reset").then(readStatus);

$("#reset-counts").onclick = acting(() =>
  confirm("Reset the counters?", "They begin again at 0. The history and the reports keep every part.", "Reset", reset),
);

$("#set-lot").onclick = acting(() => {
  const old = present().lot;
  const [label, name] = textField("Lot", { value: old ?? "", maxLength: 64, placeholder: "None", autofocus: true });
  name.onfocus = () => name.select();
  const [resetLabel, resets] = checkbox("Reset the counters if the lot changes", true);
  const work = () =>
    call("PUT", "lot", { lot: name.value.trim() || null, reset_counts: resets.checked }).then(readStatus);
  const hint = make("p.hint", "Each part from now on is recorded under it. Leave it empty to end the lot.");
  return ask("Set the lot", () => [label, hint, resetLabel], { label: "Set", work });
});
