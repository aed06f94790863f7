// The Review page. Cards never move by themselves, so a tap lands on the part that it was meant for.

import { call, get, url } from "./api.js";
import { viewPicture } from "./classes.js";
import { $, acting, button, make, setText } from "./dom.js";
import { known, on, readClasses } from "./feed.js";
import { askWhatItShows, teach } from "./teach.js";
import * as words from "./words.js";

const PAGE = 12;

let oldest = null;
let newer = 0;

const partPicture = (record, kind = "") =>
  make(`img.shot${kind}`, { src: url(`history/${record.id}/picture`), alt: "The part", loading: "lazy" });

function nearestView(record, nearest) {
  const missing = (caption) => make("figure", make("div.shot"), make("figcaption", caption));
  if (!nearest) return missing(record.nearest === null ? "The library was empty" : `${record.nearest} is gone`);
  const figure = make("figure", viewPicture(record.nearest_view), make("figcaption", `Nearest: ${nearest.name}`));
  $("img", figure).onerror = () => figure.replaceWith(missing(`A removed view of ${nearest.name}`));
  return figure;
}

function card(record) {
  const nearest = known.classes.find(({ id }) => id === record.nearest_id);
  const send = (shows) => call("POST", `history/${record.id}/review`, shows);
  const settle = (text) => {
    element.style.minHeight = `${element.offsetHeight}px`;
    element.classList.add("done");
    element.replaceChildren(make("h2", `✓ ${text}`));
  };
  const taught = (answer) => answer && settle(`Taught as ${answer.class.name}`);
  const asNearest = async () => taught(await teach(send, { shows: "class", class_id: nearest.id }));
  const asOther = async () => taught(await askWhatItShows(partPicture(record, ".small"), nearest?.name, send));
  const right = record.passed ? "Rightly passed" : "Rightly rejected";
  const confirm = () => send({ shows: "confirmed" }).then(() => settle(right));
  const mark = () => send({ shows: "not-a-part" }).then(() => settle("Ignored from now on"));
  const headline = record.passed
    ? make("b.warn.grow", "✓ Only just passed")
    : make("b.reject.grow", `✕ ${words.identity(record)}`);
  const element = make(
    "div.card.stack.record",
    make("div.row", headline, make("span", words.score(record.score))),
    make(
      "div.pairs",
      make("figure", partPicture(record), make("figcaption", words.time(record.time))),
      nearestView(record, nearest),
    ),
    make(
      "div.pairs",
      button(right, confirm, ".span"),
      nearest && button(`This is ${nearest.name}`, asNearest),
      button("New or other class…", asOther, nearest ? "" : ".span"),
      record.can_be_marked && record.verdict === "unfamiliar" && button("This is not a part", mark, ".span"),
    ),
    record.part_id && make("p.hint", `Id ${record.part_id}`),
  );
  return element;
}

async function load(before) {
  const [records] = await Promise.all([
    get(`history?reviewed=false&limit=${PAGE}${before ? `&before=${before}` : ""}`),
    readClasses(),
  ]);
  $("#records")[before ? "append" : "replaceChildren"](...records.map(card));
  $("#older").hidden = records.length < PAGE;
  oldest = records.at(-1)?.id;
}

function setNewer(number) {
  newer = number;
  setText($("#newer"), newer ? `Show newer (${newer})` : "Show newer");
}

export async function show() {
  setNewer(0);
  await load();
}

$("#newer").onclick = acting(show);
$("#older").onclick = acting(() => load(oldest));
on("verdict", ({ passed, parts }) => !passed && parts.length > 0 && setNewer(newer + 1));
