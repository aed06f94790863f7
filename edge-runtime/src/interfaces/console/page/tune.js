// What the forms of the Tune page share. Each shows the values in force, until it is edited and after it is applied.

import { acting, toast } from "./dom.js";
import { known, onStatus, present, readStatus } from "./feed.js";
import { change } from "./undo.js";
import * as words from "./words.js";

/** Each form's way of dropping what has been edited. */
const discards = [];

/** A field's number, with a decimal point or a decimal comma. Anything else is refused in words. */
export function number(field, name, { least, most, isWhole = false, isOptional = false, example = null }) {
  const text = field.value.trim();
  if (text === "" && isOptional) return null;
  const value = (isWhole ? /^\d+$/ : /^-?(\d+[.,]?\d*|[.,]\d+)$/).test(text) ? Number(text.replace(",", ".")) : NaN;
  if (value >= least && value <= most) return value;
  const kind = isWhole ? "whole number" : "number";
  const wanted = `a ${kind} from ${least} to ${most}${example ? `, such as ${example}` : ""}`;
  throw new Error(`${name} must be ${wanted}, and not ${text ? `“${text}”` : "empty"}.`);
}

/** Leaves an equal value alone, and with it the cursor. */
export function setField(field, value) {
  if (field.value !== String(value ?? "")) field.value = value ?? "";
}

async function save(tuning, noun) {
  const [{ name }, undo] = await change("PATCH", `programs/${present().program.id}`, { tuning });
  await readStatus();
  const isUnused = tuning.size_tolerance && known.status?.size_tolerance === null;
  const but = isUnused ? " But it does not apply, since the settings file ignores size." : "";
  toast(`Saved the ${noun} in the program ${name}.${but}`, { isProblem: isUnused, undo });
}

/**
 * Ties a form to the `keys` of the active program's tuning. `read` gives the form's values, and `show` displays those
 * of a status. Returns the function that marks the form as edited by other means than typing.
 */
export function tuningForm(form, noun, { keys, read, show }) {
  const markEdited = () => form.classList.add("edited");
  const discard = () => {
    form.classList.remove("edited");
    if (known.status) show(known.status);
  };
  const apply = (values) =>
    acting(async () => {
      try {
        await save(values(), noun);
        discard();
      } catch (error) {
        const reason = words.plainly(error.message);
        const message = `Not saved. ${reason[0].toUpperCase()}${reason.slice(1)}`;
        throw error.isUnanswered ? error : Object.assign(error, { message });
      }
    });
  form.onsubmit = apply(read);
  form.onreset = apply(() => Object.fromEntries(keys.map((key) => [key, null])));
  form.addEventListener("input", markEdited);
  onStatus((status) => !form.classList.contains("edited") && show(status));
  discards.push(discard);
  return markEdited;
}

export function show() {
  for (const discard of discards) discard();
}

let shownProgram;

// What was being tuned for one program must not be saved in the next, which a PLC may choose at any time.
onStatus((status) => {
  if (shownProgram === status.program.id) return;
  shownProgram = status.program.id;
  show();
});
