// The Station page: programs, files, the lock and the log.

import { call, get, inTurn, url } from "./api.js";
import { ask, checkbox, confirm, warning } from "./dialog.js";
import { $, acting, button, fill, hideToast, make, setText, toast } from "./dom.js";
import { known, on, onStatus, present, readStatus } from "./feed.js";
import * as programs from "./programs.js";
import { change, undoChange } from "./undo.js";
import * as words from "./words.js";

const [FIRST_CHANGES, MORE_CHANGES, MAX_CHANGES] = [8, 50, 1000];
const UPLOAD_MS = 30 * 60_000;
const MAX_BACKUP_MIB = 512;

let limit = FIRST_CHANGES;

function line({ id, time, origin, action, summary, can_undo: canUndo }) {
  const work = () => undoChange(id).then(() => toast(`Undone: ${summary}.`));
  const loss = "All that was taught or changed since goes with it. You can undo that in turn.";
  const undo = action === "restore" ? () => confirm("Go back to before this restore?", loss, "Go back", work) : work;
  const text = make("div.grow", summary, make("p.hint", `${words.time(time)} · ${origin}`));
  return make("li", text, canUndo && button("Undo", undo));
}

export const show = inTurn(async () => {
  const [changes] = await Promise.all([get(`changes?limit=${limit}`), programs.show()]);
  fill($("#changes"), changes, () => changes.map(line));
  $("#more-changes").hidden = changes.length < limit || limit === MAX_CHANGES;
});

$("#more-changes").onclick = acting(() => {
  limit = Math.min(limit + MORE_CHANGES, MAX_CHANGES);
  return show();
});

async function restore(file) {
  const consequences = [
    make("p", "It replaces every class, view and program, the region and the scale. To keep those, import classes."),
    warning(`The program that was active in the backup will run, in place of ${present().program.name}.`),
  ];
  const work = () => change("POST", "restore?details=true", file, UPLOAD_MS);
  const [restored, undo] = (await confirm(`Restore ${file.name}?`, consequences, "Restore", work)) ?? [];
  if (!restored) return;
  const { classes, program, switched_from: before, not_brought: missing, replaced } = restored;
  const done = `Restored ${words.count(classes.length, "class")}.`;
  const lack = (what) => make("li", make("span.grow", what));
  const build = () => [
    before === null
      ? make("p", `The program ${program.name} still runs, as the backup has it.`)
      : warning(`The program ${program.name} runs now, in place of ${before}.`),
    replaced.length > 0 && warning(`It replaced this station's own ${replaced.join(", ")}.`),
    make("b", "It did not bring"),
    make("ul.lines", missing.map(lack)),
  ];
  hideToast();
  await ask(done, build, null, "Close");
  toast(done, { undo });
}

async function importClasses(file) {
  const consequence = "Its classes replace those with the same names. The scale, the region and the programs stay.";
  const work = async () => {
    const [{ added, replaced, factor }, undo] = await change("POST", "import", file, UPLOAD_MS);
    const sizes = factor === null ? " Sizes stay in pixels, since one of the two stations has no scale." : "";
    toast(`Added ${words.count(added.length, "class")}, and replaced ${replaced.length}.${sizes}`, { undo });
  };
  return confirm(`Import ${file.name}?`, consequence, "Import", work);
}

function exportClasses() {
  const boxes = known.classes.map(({ name }) => [name, ...checkbox(name, true)]);
  const work = () => {
    const ticked = boxes.filter(([, , input]) => input.checked).map(([name]) => ["class", name]);
    if (ticked.length === 0) throw new Error("Tick at least one class.");
    const query = new URLSearchParams(ticked.length < boxes.length ? ticked : []);
    make("a", { href: url(`export?${query}`), download: "" }).click();
  };
  const labels = boxes.map(([, label]) => label);
  return ask("Export classes", () => make("div.pairs.choices", labels), { label: "Export", work });
}

function onFile(opener, input, take) {
  opener.onclick = acting(() => input.click());
  input.onchange = acting(async () => {
    const [file] = input.files;
    input.value = "";
    if (file?.size > MAX_BACKUP_MIB * 2 ** 20) throw new Error(`A backup may have at most ${MAX_BACKUP_MIB} MiB.`);
    if (file) await take(file);
  });
}

onFile($("#restore"), $("#backup-file"), restore);
onFile($("#import"), $("#classes-file"), importClasses);
$("#export").onclick = acting(exportClasses);
$("#lock").onclick = acting(async () => {
  const locked = present().lock === null;
  await call("PUT", "lock", { locked });
  await readStatus();
  const names = (locked ? await get("unsettled-classes") : []).map(({ name }) => name);
  const doubt = `Not settled, so most damage may pass: ${names.join(", ")}. No class settles while teaching is locked.`;
  if (names.length > 0) toast(doubt, { isProblem: true });
});
$("#log-out").onclick = acting(() => call("DELETE", "session").then(() => location.reload()));

onStatus((status) => {
  if (!known.about) return;
  const open = "Teaching is open. Lock it once the line is set up: one stray press would let a stranger pass.";
  setText($("#lock-state"), status.lock ? `Teaching is locked by ${words.LOCKS[status.lock]}.` : open);
  setText($("#lock"), status.lock ? "Unlock teaching" : "Lock teaching");
  $("#lock").disabled = status.lock !== null && status.lock !== "switch";
  $("#log-out").hidden = !known.about.needs_login;
  const facts = {
    Version: known.about.version,
    Source: status.source,
    Frames: `${status.frames} read, ${status.dropped_frames} dropped, ${status.lost_frames} corrupt`,
    "Passes overruled": status.overruled,
    "Things ignored": Object.values(status.ignored).reduce((sum, count) => sum + count, 0),
    "Verdicts not recorded": status.unrecorded,
  };
  const fact = ([name, value]) => make("li", make("span.hint", name), make("span.grow", value));
  $("#about").replaceChildren(...Object.entries(facts).map(fact));
});

on("classes", () => location.hash === "#station" && show().catch(() => {}));
