// The Sign-off page.

import { ask } from "./dialog.js";
import { $, acting, button, make } from "./dom.js";
import { readSheet } from "./report.js";
import { begin, classChoices } from "./run.js";

export async function show() {
  // Figures from before a change must not stay to be printed.
  $("#sign-off").replaceChildren();
  $("#sign-off").replaceChildren(await readSheet("sign-off.html", new URLSearchParams()));
}

$("#try-good").onclick = acting(() =>
  ask("Try good parts", (close) => [make("p", "Which class will you send past?"), classChoices("trial", close)]),
);
$("#challenge").onclick = acting(() =>
  ask("Challenge with bad parts", (close) => [
    make("p", "Which class must they not pass for?"),
    classChoices("challenge", close),
    button("They are of several classes", () => begin({ purpose: "challenge" }).then(close)),
  ]),
);
$("#print-sign-off").onclick = acting(() => show().then(() => print()));
addEventListener("run-finished", () => location.hash === "#sign-off" && acting(show)());
