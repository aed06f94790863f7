// The Classes page.

import { call, get, url } from "./api.js";
import { ask, confirm, textField } from "./dialog.js";
import { $, acting, button, make } from "./dom.js";
import { known, on } from "./feed.js";
import * as words from "./words.js";

const SEARCH_FROM = 10;

export const viewPicture = (id, kind = "") =>
  make(`img.shot${kind}`, { src: url(`views/${id}/picture`), alt: "A view", loading: "lazy" });

export async function rename({ id, name }) {
  const [label, input] = textField("Name", { value: name, required: true, autofocus: true });
  input.onfocus = () => input.select();
  const [first] = await get(`classes/${id}/views`);
  const work = () => call("PATCH", `classes/${id}`, { name: input.value });
  await ask(`Rename ${name}`, () => make("div.beside", viewPicture(first.id, ".small"), make("div", label)), {
    label: "Rename",
    work,
  });
}

function remove({ id, name, views }) {
  const consequence = `Its ${words.count(views, "view")} will be gone for good, and its parts will no longer be named.`;
  return confirm(`Delete ${name}?`, consequence, "Delete", () => call("DELETE", `classes/${id}`));
}

async function showViews({ id, name }) {
  const grid = make("div.views");
  const fill = async () => {
    const views = await get(`classes/${id}/views`);
    const tile = (view) => {
      const prune = async () => {
        const work = () => call("DELETE", `views/${view.id}`);
        if (await confirm("Remove this view?", viewPicture(view.id, ".small"), "Remove the view", work)) await fill();
      };
      const remover = Object.assign(button("Remove", prune, ".danger"), { disabled: views.length === 1 });
      return make("div", viewPicture(view.id), make("span.hint", words.time(view.time)), remover);
    };
    grid.replaceChildren(...views.map(tile));
  };
  await fill();
  await ask(`Views of ${name}`, () => grid, null, "Close");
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
  const { look_alike: other } = await get(`classes/${card.dataset.id}`);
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
      "div.row.fields",
      button("Rename", () => rename(each)),
      button("Views", () => showViews(each)),
      button("Delete", () => remove(each), ".danger"),
    ),
  );
  element.dataset.id = each.id;
  arrivals.observe(element);
  return element;
}

export function show() {
  const wanted = $("#search").value.trim().toLowerCase();
  $("#search").hidden = known.classes.length < SEARCH_FROM && !wanted;
  $("#class-list").dataset.empty = wanted
    ? "No class has such a name."
    : "No class yet. Teach a part on the Live page.";
  arrivals.disconnect();
  const newestFirst = known.classes.filter(({ name }) => name.toLowerCase().includes(wanted)).reverse();
  $("#class-list").replaceChildren(...newestFirst.map(card));
}

$("#search").oninput = acting(show);
on("classes", () => location.hash === "#classes" && show());
