// The program's limits that are plain numbers and switches.

import { $ } from "./dom.js";
import { number, setField, tuningForm } from "./tune.js";

const PIXELS = { least: 1, most: 8192, isWhole: true, isOptional: true };

/** `rules` has what each field is called and may hold, by its key in a program's tuning. */
function limit(form, noun, rules) {
  const keys = Object.keys(rules);
  tuningForm(form, noun, {
    keys,
    read: () => Object.fromEntries(keys.map((key) => [key, number(form.elements[key], ...rules[key])])),
    show: (status) => {
      for (const key of keys) setField(form.elements[key], status[key]);
    },
  });
}

limit($("#turn"), "largest turn", { max_turn: ["The largest turn", { least: 0, most: 180 }] });
limit($("#tolerance"), "size tolerance", { size_tolerance: ["The size tolerance", { least: 1, most: 100 }] });
limit($("#part-sizes"), "sizes of parts", {
  smallest_part: ["The smallest part", PIXELS],
  largest_part: ["The largest part", PIXELS],
});
limit($("#margin"), "margin", { margin: ["The margin", { least: 1, most: 100, example: 1.5 }] });

const { whole, parts } = $("#fixture").elements;
tuningForm($("#fixture"), "fixture", {
  keys: ["whole", "parts"],
  read: () => ({ whole: whole.checked || null, parts: number(parts, "The number of parts", { ...PIXELS, most: 100 }) }),
  show(status) {
    whole.checked = status.whole;
    setField(parts, status.parts);
  },
});
