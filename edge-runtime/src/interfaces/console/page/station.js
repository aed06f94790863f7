// The Station page: programs, files, the lock and the log.

import { call, get } from "./api.js";
import { confirm } from "./dialog.js";
import { $, acting, make, setText, toast } from "./dom.js";
import { known, on } from "./feed.js";
import * as programs from "./programs.js";
import * as words from "./words.js";

const CHANGES = 8;
const UPLOAD_MS = 30 * 60_000;
const MAX_BACKUP_MIB = 512;

export async function show() {
  const [changes] = await Promise.all([get(`changes?limit=${CHANGES}`), programs.show()]);
  const line = ({ time, origin, action, subject }) =>
    make("li", make("div.grow", `${action} ${subject}`, make("p.hint", `${words.time(time)} · ${origin}`)));
  $("#changes").replaceChildren(...changes.map(line));
}

$("#restore").onclick = () => $("#backup-file").click();
$("#backup-file").onchange = acting(async ({ target }) => {
  const [file] = target.files;
  target.value = "";
  if (!file) return;
  if (file.size > MAX_BACKUP_MIB * 2 ** 20) throw new Error(`A backup may have at most ${MAX_BACKUP_MIB} MiB.`);
  await confirm(`Restore ${file.name}?`, "It replaces every class, view and program.", "Restore", async () => {
    const classes = await call("POST", "restore", file, UPLOAD_MS);
    toast(`Restored ${words.count(classes.length, "class")}.`);
  });
});
$("#lock").onclick = acting(() => call("PUT", "lock", { locked: known.status.lock === null }));
$("#log-out").onclick = acting(() => call("DELETE", "session").then(() => location.reload()));

on("status", (status) => {
  if (!status || !known.about) return;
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
  const line = ([name, value]) => make("li", make("span.hint", name), make("span.grow", value));
  $("#about").replaceChildren(...Object.entries(facts).map(line));
});

on("classes", () => location.hash === "#station" && acting(show)());
