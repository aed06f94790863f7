// Runs of parts: good ones to teach from, and good or bad ones to try the station on.

import { LONG_PATIENCE_MS, call } from "./api.js";
import { ask, confirm, textField, warning } from "./dialog.js";
import { $, acting, button, hideToast, make, setText, toast } from "./dom.js";
import { known, on, readStatus } from "./feed.js";
import { requireUnlocked } from "./teach.js";
import { change } from "./undo.js";
import * as words from "./words.js";

const DOUBTED = 428;
const ASKED = {
  teach: (name) => `Teaching ${name}. Send 20 to 50 good parts past, and no others.`,
  "teach-new": (name) => `Teaching ${name ?? "a new class"}. Send 20 to 50 good parts past, and no others.`,
  trial: (name) => `Trying ${name}. Send good parts past that have not been taught.`,
  challenge: (name) =>
    `Challenge${name ? ` of ${name}` : ""}. Send bad parts past, and catch any that pass: the line sorts them as usual.`,
};

export const begin = (purpose) => call("POST", "run", purpose).then(readStatus);

/** A button for each class, which begins a run of it. */
export const classChoices = (purpose, close) =>
  make(
    "div.pairs.choices",
    known.classes.map(({ id, name }) => button(name, () => begin({ purpose, class_id: id }).then(close))),
  );

$("#teach-run").onclick = acting(() => {
  requireUnlocked();
  const [label, name] = textField("Name of a new class", { placeholder: "Or name it later" });
  const build = (close) => [
    make(
      "p",
      "Send 20 to 50 good parts of one kind past. Nothing is taught until you finish, so they may be rejected meanwhile.",
    ),
    label,
    known.classes.length > 0 && make("p.hint", "Or teach more of"),
    classChoices("teach", close),
  ];
  const work = () => begin({ purpose: "teach-new", name: name.value.trim() || null });
  return ask("Teach by running", build, { label: "Start a new class", work });
});

async function finish(force) {
  const [result, undo] = await change("POST", "run/finish", { force }, LONG_PATIENCE_MS);
  hideToast();
  await readStatus();
  dispatchEvent(new Event("run-finished"));
  return () => {
    const { summary, warnings = [], odd = [] } = result;
    const undoAll = () => undo().then(() => toast("Undone."));
    const build = (close) => [
      make("p", summary),
      ...warnings.map((text) => warning(words.sentence(text))),
      odd.length > 0 &&
        make("a.button", { href: "#review" }, `Look at ${words.count(odd.length, "odd part")} in Review`),
      undo && button("Undo it all", () => undoAll().then(close), ".danger"),
    ];
    return ask("The run is finished", build, null, "Close");
  };
}

async function finishOrDoubt() {
  try {
    return await finish(false);
  } catch (error) {
    if (error.status !== DOUBTED) throw error;
    return confirm("Teach them all the same?", warning(`${error.message}.`), "Teach", () => finish(true));
  }
}

$("#finish-run").onclick = acting(async () => {
  setText($("#finish-run"), "Working…");
  const showResult = await finishOrDoubt().finally(() => setText($("#finish-run"), "Finish"));
  await showResult?.();
});
$("#cancel-run").onclick = acting(() =>
  confirm(
    "Cancel the run?",
    "Nothing of it is taught or counted.",
    "Drop its parts",
    () => call("DELETE", "run").then(readStatus),
    "Go on",
  ),
);

on("status", (status) => {
  const run = status?.run;
  $("#run").hidden = !run;
  if (!run) return;
  const name = run.name ?? known.classes.find(({ id }) => id === run.class_id)?.name;
  setText($("#run span"), ASKED[run.purpose]?.(name) ?? "");
  setText($("#run b"), `${words.count(run.parts, "part")} so far.`);
});
