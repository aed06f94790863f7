// The cards that have been answered, each with its Undo.

import { get, inTurn } from "./api.js";
import { $, acting, button, fill, make, toast } from "./dom.js";
import { known } from "./feed.js";
import { classWithId, evidence, undoAnswers } from "./record.js";

const PAGE = 12;
const MOST = 996;

let limit = PAGE;

function answer({ review, review_class: classId, passed, withdrawn }) {
  if (review === "confirmed") return passed ? "Rightly passed" : "Rightly rejected";
  if (review === "not-a-part") return "Not a part";
  if (review === "bad") return "Kept as a bad part";
  const name = classWithId(classId)?.name;
  if (name === undefined) return "Taught as a class that has been deleted";
  const deed = review === "named" ? "Named, with its group, as" : "Taught as";
  return `${deed} ${name}${withdrawn ? ", but that view has been removed" : ""}`;
}

function card(record) {
  const undo = () =>
    undoAnswers([record.id])
      .then(show)
      .then(() => toast("Undone. It waits for review again."));
  return make(
    "div.card.stack.answered",
    evidence(record),
    make("div.row", make("b.grow", answer(record)), button("Undo", undo)),
    record.part_id && make("p.hint", `Id ${record.part_id}`),
  );
}

export const show = inTurn(async () => {
  const records = await get(`history?reviewed=true&limit=${limit}`);
  fill($("#answered .cards"), [records, known.classes], () => records.map(card));
  $("#answered > button").hidden = records.length < limit || limit === MOST;
});

$("#answered > button").onclick = acting(() => {
  limit = Math.min(2 * limit, MOST);
  return show();
});
