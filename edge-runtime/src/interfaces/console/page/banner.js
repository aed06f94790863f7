// The last verdict, with its part's picture and its heat map. During a run, how far that has come.

import { url } from "./api.js";
import { $, setText } from "./dom.js";
import { on } from "./feed.js";
import * as words from "./words.js";

const [part, heatMap] = [$("#verdict img"), $("#why img")];
let overruled = null;

function progress({ parts, enough }, last) {
  const advice = parts >= enough ? "That is enough. Finish the run." : `Send ${enough - parts} more`;
  return ["running", "▶", words.count(parts, "part"), advice, last, ""];
}

/** Its look, sign, headline, reason and two further lines. */
function banner(status) {
  if (!status) return ["stopped", "!", "NO ANSWER", "Out of reach", "", ""];
  if (!status.ready) return ["stopped", "!", "NOT READY", "Nothing passes", "", ""];
  const { last, run } = status;
  if (run) {
    const isTold = run.parts > 0 && last && !run.purpose.startsWith("teach");
    return progress(run, isTold ? `The last one: ${last.passed ? "passed" : words.reason(last)}` : "");
  }
  if (!last) return ["waiting", "…", "READY", "Waiting for a part", "", ""];
  const nearest = last.verdict === "unfamiliar" && last.nearest !== null ? `Nearest: ${last.nearest}` : "";
  const facts = [`Part ${last.number}`, words.score(last.score), last.measures_mm && words.measures(last)];
  const lines = [words.subject(last) || nearest, facts.filter(Boolean).join(" · ")];
  if (overruled?.number === last.number && overruled.time === last.time)
    return ["stopped", "!", "OVERRULED", "Passed, not let through", ...lines];
  return last.passed
    ? ["passed", "✓", "PASS", "", ...lines]
    : ["rejected", "✕", "REJECT", words.reason(last), ...lines];
}

/** Hides `holder` until the picture has come, so that no part is ever shown under another's verdict. */
function showPicture(picture, holder, route) {
  if (picture.route === route) return;
  Object.assign(picture, { route, onload: () => (holder.hidden = !picture.route) });
  holder.hidden = true;
  if (route) picture.src = url(route);
}

on("overruled", (pass) => (overruled = pass));

on("status", (status) => {
  const [look, ...texts] = banner(status);
  $("#verdict").className = look;
  for (const [index, line] of ["b", "strong", "em", "span", "small"].entries()) {
    setText($(line, $("#verdict")), texts[index]);
  }

  const last = status?.ready && (!status.run || status.run.parts > 0) && status.last;
  showPicture(part, part, last?.part_id && `parts/${last.part_id}/picture?${last.time}`);
  const isExplained = look === "rejected" && last.difference !== null && last.explanation;
  showPicture(heatMap, $("#why"), isExplained && `live/heat-maps/${last.number}?${last.time}`);
  if (isExplained)
    setText(
      $("#why figcaption"),
      `Part ${last.number}, beside a view of ${last.nearest}. ${words.sentence(last.explanation)}`,
    );
});
