// Switching and editing programs.

import { call, get } from "./api.js";
import { ask, checkbox, confirm, textField, warning } from "./dialog.js";
import { $, acting, button, fill, make, setText } from "./dom.js";
import { known, present, readStatus } from "./feed.js";
import { undoably } from "./undo.js";
import * as words from "./words.js";

/** Without a program, makes one. */
function edit(program) {
  const active = present().program;
  const [label, name] = textField("Name", { value: program?.name ?? "", required: true });
  const wasAccepted = (id) => program?.accepts.includes(id) ?? false;
  const boxes = known.classes.map((each) => [each.id, ...checkbox(each.name, wasAccepted(each.id))]);
  const labels = boxes.map(([, label]) => label);
  const ticked = () => boxes.filter(([, , input]) => input.checked).map(([id]) => id);
  const tuning = program ? "" : words.tuning(active.tuning);
  const [copyLabel, copy] = checkbox(`Copy the tuning of ${active.name}: ${tuning}`, true);

  const work = async () => {
    const done = `Saved the program ${name.value.trim()}.`;
    if (!program) {
      const body = { name: name.value, accepts: ticked(), tuning: copy.checked ? active.tuning : {} };
      return undoably(done, "POST", "programs", body);
    }
    // Only what was changed here is, since the button or another viewer may have changed more meanwhile.
    const accepts = new Set((await get("programs")).find(({ id }) => id === program.id)?.accepts);
    for (const [id, , { checked }] of boxes) if (checked !== wasAccepted(id)) accepts[checked ? "add" : "delete"](id);
    const body = { name: name.value === program.name ? undefined : name.value, accepts: [...accepts] };
    return undoably(done, "PATCH", `programs/${program.id}`, body);
  };
  const remove = () =>
    confirm(`Delete ${program.name}?`, "Its classes stay in the library.", "Delete", () =>
      undoably(`Deleted the program ${program.name}.`, "DELETE", `programs/${program.id}`),
    );
  const build = (close, submitter) => {
    const empty = warning("No class is ticked, so this program rejects every part.");
    const oninput = () => {
      empty.style.visibility = ticked().length > 0 ? "hidden" : "";
      setText(submitter, ticked().length > 0 ? "Save" : "Save with no class");
    };
    oninput();
    return [
      label,
      make("p.hint", "Classes that pass"),
      make("div.pairs.choices", { oninput }, labels),
      empty,
      tuning && copyLabel,
      program && button("Delete this program", async () => (await remove()) && close(), ".danger"),
    ];
  };
  return ask(program ? `Edit ${program.name}` : "New program", build, { label: "Save", work });
}

function editChutes(program) {
  const passing = known.classes.filter(({ id }) => program.accepts?.includes(id) ?? true);
  const field = ({ id, name }) => [
    id,
    ...textField(name, { type: "number", min: 1, max: 8, value: program.chutes[id] ?? "" }),
  ];
  const fields = passing.map(field);
  const work = async () => {
    const { chutes } = (await get("programs")).find(({ id }) => id === program.id) ?? program;
    const changed = fields.filter(([id, , { value }]) => value !== String(program.chutes[id] ?? ""));
    for (const [id, , { value }] of changed) chutes[id] = value ? Number(value) : undefined;
    return undoably(`Saved the chutes of ${program.name}.`, "PATCH", `programs/${program.id}`, { chutes });
  };
  const hint = "Give each class its chute, from 1 to 8. A class without one goes on to the end of the belt.";
  const labels = fields.map(([, label]) => label);
  const build = () => [make("p.hint", hint), make("div.pairs", labels)];
  return ask(`Chutes of ${program.name}`, build, { label: "Save", work });
}

function line(program) {
  const passes = program.accepts ? words.count(program.accepts.length, "class") : "every class";
  const activate = () => call("POST", `programs/${program.id}/switch`).then(show);
  const facts = [
    make("p.hint", `No. ${program.id} · passes ${passes}`),
    program.accepts?.length === 0 && warning("It rejects every part."),
    make("p.hint", words.tuning(program.tuning)),
  ];
  return make(
    "li",
    make("div.grow", make("b", program.name), facts),
    button("Chutes", () => editChutes(program)),
    program.accepts && button("Edit", () => edit(program)),
    program.id === known.status?.program.id ? make("b.pass", "✓ Active") : button("Switch", activate, ".primary"),
  );
}

export async function show() {
  const [programs] = await Promise.all([get("programs"), readStatus()]);
  fill($("#programs"), [programs, known.status?.program.id], () => programs.map(line));
}

$("#new-program").onclick = acting(() => edit());
