// Switching and editing programs.

import { call, get } from "./api.js";
import { ask, checkbox, confirm, textField } from "./dialog.js";
import { $, acting, button, make, toast } from "./dom.js";
import { known, readStatus } from "./feed.js";
import * as words from "./words.js";

/** Changes values of the program that the page shows as active. */
export async function tune(tuning, noun) {
  if (!known.status) throw new Error("The station does not answer.");
  const { name } = await call("PATCH", `programs/${known.status.program.id}`, { tuning });
  await readStatus();
  toast(`Saved the ${noun} in the program ${name}.`);
}

/** Without a program, makes one that starts with the active one's tuning. */
function edit(program) {
  const [label, name] = textField("Name", { value: program?.name ?? "", required: true });
  const boxes = known.classes.map((each) => [
    each.id,
    ...checkbox(each.name, program?.accepts.includes(each.id) ?? false),
  ]);
  const work = async () => {
    const body = { name: name.value, accepts: boxes.filter(([, , input]) => input.checked).map(([id]) => id) };
    if (!program) return call("POST", "programs", { ...body, tuning: known.status.program.tuning });
    // The button may have taught the program a class since the dialog opened.
    const accepted = (await get("programs")).find(({ id }) => id === program.id)?.accepts ?? [];
    body.accepts.push(...accepted.filter((id) => !boxes.some(([shown]) => shown === id)));
    return call("PATCH", `programs/${program.id}`, body);
  };
  const remove = () =>
    confirm(`Delete ${program.name}?`, "Its classes stay in the library.", "Delete", () =>
      call("DELETE", `programs/${program.id}`),
    );
  const build = (close) => [
    label,
    make("p.hint", "Classes that pass"),
    make(
      "div.pairs.choices",
      boxes.map(([, label]) => label),
    ),
    program && button("Delete this program", async () => (await remove()) && close(), ".danger"),
  ];
  return ask(program ? `Edit ${program.name}` : "New program", build, { label: "Save", work });
}

function line(program) {
  const passes = program.accepts ? words.count(program.accepts.length, "class") : "every class";
  const activate = () => call("POST", `programs/${program.id}/switch`);
  return make(
    "li",
    make("div.grow", make("b", program.name), make("p.hint", `No. ${program.id} · passes ${passes}`)),
    program.accepts && button("Edit", () => edit(program)),
    program.id === known.status?.program.id ? make("b.pass", "✓ Active") : button("Switch", activate, ".primary"),
  );
}

export async function show() {
  const [programs] = await Promise.all([get("programs"), readStatus()]);
  $("#programs").replaceChildren(...programs.map(line));
}

$("#new-program").onclick = acting(() => edit());
