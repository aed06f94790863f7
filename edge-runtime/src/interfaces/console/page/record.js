// What the cards of the Review page share.

import { LONG_PATIENCE_MS, call, url } from "./api.js";
import { viewPicture } from "./classes.js";
import { $, make } from "./dom.js";
import { known } from "./feed.js";
import * as words from "./words.js";

export const partPicture = (record, kind = "") =>
  make(`img.shot${kind}`, { src: url(`history/${record.id}/picture`), alt: "The part", loading: "lazy" });

export const classWithId = (id) => known.classes.find((each) => each.id === id);

export const undoAnswers = (records) => call("POST", "review/undo", { records }, LONG_PATIENCE_MS);

function nearestView(record) {
  const nearest = classWithId(record.nearest_id);
  const missing = (caption) => make("figure", make("div.shot"), make("figcaption", caption));
  if (!nearest) return missing(record.nearest === null ? "The library was empty" : `Deleted: ${record.nearest}`);
  const figure = make("figure", viewPicture(record.nearest_view), make("figcaption", `Nearest: ${nearest.name}`));
  $("img", figure).onerror = () => figure.replaceWith(missing(`A removed view of ${nearest.name}`));
  return figure;
}

/** What the station made of a part, and the part beside its nearest view. */
export function evidence(record) {
  const nameOf = (role) => classWithId(record[`${role}_id`])?.name ?? record[role];
  const named = { ...record, nearest: nameOf("nearest"), rival: nameOf("rival") };
  const headline = record.passed
    ? make("b.warn.grow", `✓ ${record.explanation ? "Passed, but odd" : "Only just passed"}: ${named.nearest}`)
    : make("b.reject.grow", `✕ ${words.identity(named)}`);
  const part = make("figure", partPicture(record), make("figcaption", words.time(record.time)));
  return [
    make("div.row", headline, make("span", words.score(record.score))),
    make("div.pairs", part, nearestView(record)),
    record.has_heat_map &&
      make("img.heat", { src: url(`history/${record.id}/heat-map`), alt: "The heat map", loading: "lazy" }),
    record.has_frame && make("a.button", { href: url(`history/${record.id}/frame`), target: "_blank" }, "Whole frame"),
    record.explanation && make("p.hint", words.sentence(record.explanation)),
  ].filter(Boolean);
}
