// Logging in, choosing the page, and what every page shows.

import { call, get } from "./api.js";
import "./banner.js";
import * as belt from "./belt.js";
import "./calibrate.js";
import * as classes from "./classes.js";
import "./demo.js";
import { closeDialogs, confirm } from "./dialog.js";
import { $, acting, button, make, setText, sleep } from "./dom.js";
import { follow, known, on, readStatus } from "./feed.js";
import "./latest.js";
import "./limits.js";
import "./live.js";
import "./lot.js";
import "./masks.js";
import "./panel.js";
import "./region.js";
import "./replay.js";
import * as report from "./report.js";
import * as review from "./review.js";
import "./run.js";
import "./robot.js";
import "./scale.js";
import * as signOff from "./sign-off.js";
import "./sizes.js";
import * as station from "./station.js";
import * as threshold from "./threshold.js";
import * as tune from "./tune.js";

const RETRY_MS = 2000;
const PAGES = {
  live: [],
  review: [review],
  classes: [classes],
  tune: [tune, threshold, belt],
  report: [report],
  "sign-off": [signOff],
  station: [station],
};

function showPage() {
  const name = Object.keys(PAGES).find((name) => location.hash === `#${name}`) ?? "live";
  for (const page of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-page]")))
    page.hidden = page.dataset.page !== name;
  for (const link of $("nav").children) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  if (known.about) for (const part of PAGES[name]) acting(part.show)();
}

async function enter() {
  try {
    known.about = await get("about");
  } catch (error) {
    return error.status === 401 ? undefined : sleep(RETRY_MS).then(enter);
  }
  document.title = [known.about.host, "Twinsight"].filter(Boolean).join(" · ");
  await readStatus();
  $("#login").hidden = true;
  $("main").hidden = false;
  showPage();
}

addEventListener("unauthorised", () => {
  known.about = null;
  closeDialogs();
  $("main").hidden = true;
  $("#login").hidden = false;
  $("#login input").focus();
});

$("#login").onsubmit = acting(async () => {
  try {
    await call("POST", "session", { password: $("#login input").value });
    setText($("#login .error"), "");
    await enter();
  } catch (error) {
    setText($("#login .error"), error.message);
  }
  $("#login").reset();
});

const UNREACHABLE = {
  stops_inspection: true,
  meaning: "The station does not answer.",
  remedy: "Check the network, and that the station runs. This page keeps trying.",
};
const MAX_CLOCK_ERROR_MS = 2 * 60_000;
const WRONG_CLOCK = {
  meaning: "The station's clock and this device's differ.",
  remedy: "If the station's is wrong, so are its reports. Give it an NTP server or a clock battery.",
};
let shownFaults;

const sayWrongParts = () =>
  confirm(
    "Were they wrong parts?",
    "If the camera has moved or zoomed, the next size up or down will pass as good. Rescale on the Tune page then.",
    "The camera has not moved",
    () => call("POST", "rescale/wrong-parts").then(readStatus),
  );

function clockNotices({ time }) {
  if (Math.abs(time - Date.now()) <= MAX_CLOCK_ERROR_MS) return [];
  const shown = new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return [{ ...WRONG_CLOCK, detail: `By the station's, it is ${shown}.` }];
}

on("status", (status) => {
  setText($("#ready"), status?.ready ? "✓ Ready" : status ? "! Not ready" : "! No answer");
  $("#ready").className = status?.ready ? "chip pass" : "chip warn";
  if (status) setText($("#program"), `Program: ${status.program.name}`);
  $("#locked").hidden = !status?.lock;

  const faults = status ? [...status.faults, ...clockNotices(status)] : [UNREACHABLE];
  if (shownFaults === JSON.stringify(faults)) return;
  shownFaults = JSON.stringify(faults);
  const notice = ({ fault, code, stops_inspection: stops, meaning, remedy, detail }) =>
    make(
      stops ? "div.card.stops" : "div.card",
      make("b", code && `${stops ? "Fault" : "Warning"} ${code}: `, meaning),
      make("p", remedy),
      detail && make("p.hint", detail),
      fault === "sizes-changed" && button("They were wrong parts", sayWrongParts),
    );
  $("#faults").replaceChildren(...faults.map(notice));
});

addEventListener("hashchange", () => {
  closeDialogs();
  showPage();
  scrollTo(0, 0);
});
// With large text the tabs take more than one row, and must not cover the end of a page.
new ResizeObserver(() => document.body.style.setProperty("--tabs", `${$("nav").offsetHeight}px`)).observe($("nav"));
follow();
enter();
