// The Report page. The station writes the report, so that this page and the command line give the same one.

import { LONG_PATIENCE_MS, get, request, url } from "./api.js";
import { $, acting, make } from "./dom.js";

const SHIFT_MS = 8 * 3_600_000;

const form = $("#span");
const { from, to, lot } = form.elements;

/** As a field for a local time takes it. */
const localTime = (moment) => new Date(moment - 60_000 * moment.getTimezoneOffset()).toISOString().slice(0, 16);

function span() {
  const query = new URLSearchParams(lot.value ? { lot: lot.value } : {});
  for (const field of [from, to]) if (field.value) query.set(field.name, String(new Date(field.value).getTime()));
  return query;
}

/** A page that the station has written, in this browser's time zone. */
export async function readSheet(route, query) {
  const read = (more) => request("GET", `${route}?${query}${more}`, undefined, LONG_PATIENCE_MS);
  // A board that does not know this browser's time zone uses its own, which the page names.
  const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
  const response = await read(`&zone=${zone}`).catch((error) =>
    error.status === 409 ? read("") : Promise.reject(error),
  );
  return $(".report", new DOMParser().parseFromString(await response.text(), "text/html"));
}

/** A report that is not the one asked for must not stay to be printed. */
function clear() {
  $("#report").replaceChildren();
  $("#span-csv").removeAttribute("href");
}

async function load() {
  clear();
  const query = span();
  const report = await readSheet("report.html", query);
  if (String(span()) !== String(query)) return;
  $("#report").replaceChildren(report);
  // The CSV ends where the report does, though the line runs on.
  if (!(Number(query.get("from")) >= report.dataset.to)) query.set("to", report.dataset.to);
  $("#span-csv").href = url(`history.csv?${query}`);
}

export async function show() {
  const [lots, chosen] = [await get("lots"), lot.value];
  const option = (value, label = value) => make("option", { value, selected: value === chosen }, label);
  lot.replaceChildren(option("", "Any"), ...lots.map((name) => option(name)));
  if (!from.value && !to.value && !lot.value) from.value = localTime(new Date(Date.now() - SHIFT_MS));
  await load();
}

// Each choice is loaded, even while an earlier one is on its way.
form.onsubmit = (event) => acting(load)(event);
from.oninput = to.oninput = clear;
lot.onchange = (event) => {
  if (lot.value) from.value = to.value = "";
  acting(load)(event);
};
$("#print").onclick = acting(() => print());
