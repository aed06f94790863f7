// The Classes page.

import { get, inTurn, url } from "./api.js";
import { editLimits } from "./class-limits.js";
import { ask, confirm, textField, warning } from "./dialog.js";
import { $, button, fill, make, settle, toast } from "./dom.js";
import { known, on, whileOpen } from "./feed.js";
import { drawGauge, drawPickPoint, showGauges } from "./gauges.js";
import { paintView } from "./paint.js";
import { undoChange, undoably } from "./undo.js";
import * as words from "./words.js";

const SEARCH_FROM = 10;

export const viewPicture = (id, kind = "") =>
  make(`img.shot${kind}`, { src: url(`views/${id}/picture`), alt: "A view", loading: "lazy" });

export async function rename({ id, name }) {
  const [label, input] = textField("Name", { value: name, required: true, autofocus: true });
  input.onfocus = () => input.select();
  const [first] = await get(`classes/${id}/views`);
  const work = () =>
    undoably(`Renamed ${name} to ${input.value.trim()}.`, "PATCH", `classes/${id}`, { name: input.value });
  const build = () => make("div.beside", viewPicture(first.id, ".small"), make("div", label));
  await ask(`Rename ${name}`, build, { label: "Rename", work });
}

async function remove({ id, name, views }) {
  const emptied = (await get("programs")).filter(({ accepts }) => accepts?.length === 1 && accepts[0] === id);
  const consequences = [
    make("p", `Its parts will no longer be named. It can be brought back, with its ${words.count(views, "view")}.`),
    ...emptied.map((program) =>
      warning(`It is the only class of the program ${program.name}, which will reject every part.`),
    ),
  ];
  await confirm(`Delete ${name}?`, consequences, "Delete", () =>
    undoably(`Deleted ${name}.`, "DELETE", `classes/${id}`),
  );
}

async function showViews({ id, name }) {
  const grid = make("div.views");
  const read = inTurn(async () => {
    const views = await get(`classes/${id}/views`);
    const tile = (view) => {
      const work = () => undoably(`Removed a view of ${name}.`, "DELETE", `views/${view.id}`);
      const prune = () =>
        confirm("Remove this view?", viewPicture(view.id, ".small"), "Remove the view", work).then(read);
      const remover = Object.assign(button("Remove", prune, ".danger"), { disabled: views.length === 1 });
      const painter = button("Paint", () => paintView(view.id));
      const gauger = button("Gauge", async () => (await drawGauge({ id, name }, view.id)) && showGauges({ id, name }));
      const picker = button("Pick point", () => drawPickPoint({ id, name }, view.id));
      const time = make("span.hint", words.time(view.time));
      return make("div", viewPicture(view.id), time, painter, gauger, picker, remover);
    };
    fill(grid, views, () => views.map(tile));
  });
  await read();
  const dialog = ask(`Views of ${name}`, () => grid, null, "Close");
  await whileOpen(dialog, read);
}

/** Comparing classes costs the station time, so a card asks only once it is on the screen. */
const arrivals = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    arrivals.unobserve(target);
    complete(target).catch(() => {});
  }
});

async function complete(card) {
  const [first] = await get(`classes/${card.dataset.id}/views`);
  $(".shot", card).replaceWith(viewPicture(first.id, ".small"));
  const { look_alike: other, close_look: closeLook, settling } = await get(`classes/${card.dataset.id}`);
  if (!closeLook.on) $(".hint", card).append(" · not looked at closely");
  else if (["settling", "doubted"].includes(settling.state)) $(".hint", card).append(" · not settled");
  if (!other) return;
  const text = `${other.close ? "⚠ Looks like" : "Nearest:"} ${other.name} (${words.score(other.score)})`;
  Object.assign($(".alike", card), { textContent: text }).classList.toggle("warn", other.close);
}

function card(each) {
  const accepts = known.status?.program.accepts;
  const facts =
    words.count(each.views, "view") + (accepts && !accepts.includes(each.id) ? " · rejected in this program" : "");
  const element = make(
    "div.card.stack.class",
    make(
      "div.beside",
      make("div.shot.small"),
      make("div", make("h2", each.name), make("p.hint", facts), make("p.hint.alike")),
    ),
    make(
      "div.pairs",
      button("Rename", () => rename(each)),
      button("Views", () => showViews(each)),
      button("Limits", () => editLimits(each)),
      button("Gauges", () => showGauges(each)),
      button("Delete", () => remove(each), ".danger"),
    ),
  );
  element.dataset.id = each.id;
  arrivals.observe(element);
  return element;
}

let shownOrder = "";

function showClasses() {
  const wanted = $("#search").value.trim().toLowerCase();
  $("#search").hidden = known.classes.length < SEARCH_FROM && !wanted;
  $("#class-list").dataset.empty = wanted
    ? "No class has such a name."
    : "No class yet. Teach a part on the Live page.";
  const newestFirst = known.classes.filter(({ name }) => name.toLowerCase().includes(wanted)).reverse();
  const order = newestFirst.map(({ id }) => id).join();
  if (shownOrder && order !== shownOrder) settle();
  shownOrder = order;
  arrivals.disconnect();
  $("#class-list").replaceChildren(...newestFirst.map(card));
}

const showDeleted = inTurn(async () => {
  const deleted = await get("deleted-classes");
  const line = ({ id, subject, time, origin }) =>
    make(
      "li",
      make("div.grow", subject, make("p.hint", `${words.time(time)} · ${origin}`)),
      button("Bring back", () => undoChange(id).then(() => toast(`Brought back ${subject}.`))),
    );
  fill($("#deleted ul"), deleted, () => deleted.map(line));
  $("#deleted").hidden = deleted.length === 0;
});

export function show() {
  showClasses();
  return showDeleted();
}

$("#search").oninput = showClasses;
on("classes", () => location.hash === "#classes" && show().catch(() => {}));
