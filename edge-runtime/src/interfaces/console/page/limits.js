// How far a part may be turned, and how far off its size.

import { $, acting, toast } from "./dom.js";
import { known } from "./feed.js";
import { tune } from "./programs.js";

/** Ties a form's one field to a value of the program. Gives what shows the value in force. */
function limit(form, key, noun) {
  const field = $("input", form);
  const show = () => (field.value = known.status?.[key] ?? "");
  const save = async (value) => {
    await tune({ [key]: value }, noun);
    show();
    if (value !== null && known.status?.[key] === null) {
      toast(`The ${noun} is saved, but does not apply under this station's settings file.`, true);
    }
  };
  form.onsubmit = acting(() => save(field.valueAsNumber));
  form.onreset = acting(() => save(null));
  return show;
}

const limits = [
  limit($("#turn"), "max_turn", "largest turn"),
  limit($("#tolerance"), "size_tolerance", "size tolerance"),
];

export const show = () => limits.forEach((showLimit) => showLimit());
