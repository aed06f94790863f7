// The Review page. New parts come in only when asked for, so an answer covers just the parts that were seen.

import * as answered from "./answered.js";
import { LONG_PATIENCE_MS, call, get, inTurn } from "./api.js";
import { callBad } from "./bad.js";
import { $, SETTLE_MS, acting, button, fill, make, setText, toast } from "./dom.js";
import { known, on, readClasses } from "./feed.js";
import { classWithId, evidence, partPicture, undoAnswers } from "./record.js";
import { askWhatItShows, requireUnlocked } from "./teach.js";
import * as words from "./words.js";

const ADVICE = "Say what each was. Tap any odd one in a group to leave it out.";

/** Each is a list of records that look alike. Null until they have been read. */
let groups = null;
/** How many older pictures wait beyond those. */
let beyond = 0;
let newer = 0;
let showsAnswered = false;
/** The ids of the odd ones. */
const leftOut = new Set();

const isOpen = () => location.hash === "#review";

/** Answers for these records, and says so beside an Undo. `describe` is given the views that were taught. */
async function answer(records, shows, describe) {
  const ids = records.map(({ id }) => id);
  const taught = await call("POST", "review", { records: ids, ...shows }, LONG_PATIENCE_MS);
  const isProblem = taught.some(({ warnings }) => warnings.length > 0);
  const waiting = taught.length > 0 && ids.length > 1 ? await get("history?reviewed=false&limit=1000") : [];
  const left = ids.filter((id) => waiting.some((record) => record.id === id));
  const done = ids.length - left.length;
  const extent = ids.length > 1 ? ` ${done} ${done === 1 ? "part is" : "parts are"} answered.` : "";
  const rest = left.length > 0 ? ` ${left.length} more may be damaged, and must be looked at.` : "";
  toast(describe(taught) + extent + rest, {
    isProblem: isProblem || left.length > 0,
    undo: () => undoAnswers([ids[0]]),
  });
  drop(ids.filter((id) => !left.includes(id)));
  if (left.length > 0) await load();
}

function teach(records, chosen) {
  requireUnlocked();
  const [first] = records;
  const describe = (taught) =>
    words.taught({ ...taught.at(-1), warnings: [...new Set(taught.flatMap((view) => view.warnings))] });
  return askWhatItShows({
    title: records.length > 1 ? `What are these ${records.length} parts?` : undefined,
    picture: partPicture(first, ".small"),
    nearest: classWithId(first.nearest_id)?.name,
    chosen,
    forecast: (id) => get(`history/${first.id}/forecast${id ? `?class_id=${id}` : ""}`),
    send: (shows) => answer(records, shows, describe),
  });
}

function answers(records) {
  const [first] = records;
  if (!first) return [];
  const right = first.passed ? "Rightly passed" : "Rightly rejected";
  const several = records.length > 1 ? ` (${records.length})` : "";
  const offered = [first.nearest_id, first.rival_id].map(classWithId).filter(Boolean);
  // Damage hardly shows in a group's small pictures, so such parts are taught one at a time, beside their heat maps.
  const taught =
    (first.cause === "difference" || first.failed.includes("difference")) && !first.mirrored ? [first] : records;
  const these = taught.length > 1 ? "These are" : "This is";
  const teachers = [
    ...offered.map((each) => button(`${these} ${each.name}`, () => teach(taught, each))),
    button("New or other class…", () => teach(taught), offered.length === 1 ? "" : ".span"),
  ];
  const mark = () => answer(records, { shows: "not-a-part" }, () => "Ignored from now on.");
  const isMarkable = first.verdict === "unfamiliar" && records.some((record) => record.can_be_marked);
  const itsClass = !first.cut_off && first.difference !== null && classWithId(first.nearest_id);
  const keepAsBad = () => callBad(itsClass.id, { record: first.id }).then(() => drop([first.id]));
  return [
    button(right + several, () => answer(records, { shows: "confirmed" }, () => `${right}.`), ".span"),
    ...(first.cut_off ? [make("p.hint.span", "The picture's edge cuts it off, so it cannot be taught.")] : teachers),
    itsClass && button("This one is bad", keepAsBad, ".span.danger"),
    isMarkable && button(several ? "These are not parts" : "This is not a part", mark, ".span"),
  ].filter(Boolean);
}

function card(group) {
  const [shown, count, buttons] = [make("div.stack"), make("b"), make("div.pairs")];
  const update = () => {
    const included = group.filter(({ id }) => !leftOut.has(id));
    const odd = group.length - included.length;
    shown.replaceChildren(...evidence(included[0] ?? group[0]));
    setText(count, `${included.length} alike${odd ? `, and ${odd} left out` : ""}`);
    buttons.replaceChildren(...answers(included));
  };
  const member = (record) => {
    const ariaLabel = `Leave out part ${record.number ?? record.id}`;
    const toggle = make("button", { type: "button", ariaLabel }, partPicture(record));
    toggle.ariaPressed = String(leftOut.has(record.id));
    let toggled = -Infinity;
    toggle.onclick = ({ timeStamp }) => {
      // A double tap must not take an odd one in again.
      if (timeStamp - toggled < SETTLE_MS) return;
      toggled = timeStamp;
      if (!leftOut.delete(record.id)) leftOut.add(record.id);
      toggle.ariaPressed = String(leftOut.has(record.id));
      update();
    };
    return toggle;
  };
  // Once only odd ones are left, they are the group.
  if (group.every(({ id }) => leftOut.has(id))) for (const { id } of group) leftOut.delete(id);
  update();
  const members = group.length > 1 && [count, make("div.members", group.map(member))];
  const id = group.length === 1 && group[0].part_id && make("p.hint", `Id ${group[0].part_id}`);
  return make("div.card.stack.record", shown, members, buttons, id);
}

function drawHead() {
  const waiting = (groups?.flat().length ?? 0) + beyond;
  if (groups) {
    const sorted = `${words.count(groups.length, "group")}${beyond ? " and more" : ""}`;
    const summary = `${words.count(waiting, "part")} to review, in ${sorted}.`;
    setText($("#waiting"), waiting > 0 ? summary : "Nothing to review.");
  }
  setText($("#advice"), showsAnswered ? "These have been answered." : waiting > 0 ? ADVICE : "");
  setText($("#newer"), newer ? `Show newer (${newer})` : "Show newer");
  setText($("#other-list"), showsAnswered ? "Waiting" : "Answered");
  $("#records").hidden = $("#newer").hidden = showsAnswered;
  $("#answered").hidden = !showsAnswered;
}

function draw() {
  drawHead();
  if (!groups) return;
  const names = known.classes.map(({ id, name }) => [id, name]);
  fill($("#records"), [groups, names], () => groups.map(card));
}

function drop(ids) {
  groups =
    groups?.map((group) => group.filter(({ id }) => !ids.includes(id))).filter((group) => group.length > 0) ?? null;
  draw();
  if (groups?.length === 0 && beyond > 0) acting(load)();
}

const load = inTurn(async () => {
  await readClasses();
  let backlog;
  for (let unsorted = Infinity; ; unsorted = backlog.unsorted) {
    newer = 0;
    backlog = await get("review");
    // Where rejects come faster than they are sorted, the page makes do with those that are.
    if (backlog.unsorted === 0 || backlog.unsorted >= unsorted || !isOpen()) break;
    setText($("#waiting"), `Sorting, with ${backlog.unsorted} to go…`);
  }
  groups = backlog.groups;
  beyond = Math.max(0, backlog.waiting - groups.flat().length);
  draw();
});

export function show() {
  drawHead();
  return Promise.all([load(), showsAnswered && answered.show()]);
}

$("#newer").onclick = acting(load);
$("#other-list").onclick = acting(() => {
  showsAnswered = !showsAnswered;
  return show();
});

on("verdict", ({ passed, parts }) => {
  if (passed || parts.length === 0) return;
  newer += 1;
  drawHead();
});
on("review", ({ records, answered: isAnswered }) => {
  if (!isOpen()) return;
  if (isAnswered) drop(records);
  else load().catch(() => {});
  if (showsAnswered) answered.show().catch(() => {});
});
on("classes", () => {
  if (!isOpen()) return;
  draw();
  if (showsAnswered) answered.show().catch(() => {});
});
on("missed", () => isOpen() && show().catch(() => {}));
