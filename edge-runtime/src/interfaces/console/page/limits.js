// How far a part may be turned, how far off its size, and how small or large a thing may be.

import { $ } from "./dom.js";
import { number, setField, tuningForm } from "./tune.js";

const PIXELS = { least: 1, most: 8192, isWhole: true, isOptional: true };

/** `rules` has what each field is called and may hold, by its key in a program's tuning. */
function limit(form, noun, rules) {
  const keys = Object.keys(rules);
  tuningForm(form, noun, {
    keys,
    read: () => Object.fromEntries(keys.map((key) => [key, number(form.elements[key], ...rules[key])])),
    show: (status) => keys.forEach((key) => setField(form.elements[key], status[key])),
  });
}

limit($("#turn"), "largest turn", { max_turn: ["The largest turn", { least: 0, most: 180 }] });
limit($("#tolerance"), "size tolerance", { size_tolerance: ["The size tolerance", { least: 1, most: 100 }] });
limit($("#part-sizes"), "sizes of parts", {
  smallest_part: ["The smallest part", PIXELS],
  largest_part: ["The largest part", PIXELS],
});
