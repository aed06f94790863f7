// Choosing what the demo's belt carries.

import { call } from "./api.js";
import { $, acting, make } from "./dom.js";
import { known, on } from "./feed.js";

const choice = $("#demo select");

choice.onchange = acting(() => call("PUT", "demo", { only: choice.value || null }));

on("status", () => {
  const demo = known.about?.demo;
  if (!demo || choice.length > 0) return;
  const option = (value, label) => make("option", { value, selected: value === demo.only }, label);
  choice.append(option("", "A mixed load"), ...demo.parts.map((name) => option(name, `Only the ${name}`)));
  $("#demo").hidden = false;
});
