// The answers that have been given, each with all its parts and its Undo.

import { get, inTurn } from "./api.js";
import { $, acting, button, fill, make, toast } from "./dom.js";
import { known } from "./feed.js";
import { classWithId, evidence, partPicture, undoAnswers } from "./record.js";

const PAGE = 12;
const MOST = 996;

let limit = PAGE;

function answer(records) {
  const { review, review_class: classId, passed } = records[0];
  if (review === "confirmed") return passed ? "Rightly passed" : "Rightly rejected";
  if (review === "not-a-part") return "Not a part";
  if (review === "bad") return "Kept as a bad part";
  const name = classWithId(classId)?.name;
  if (name === undefined) return "Taught as a class that has been deleted";
  return `Taught as ${name}${records.every(({ withdrawn }) => withdrawn) ? ", but that view has been removed" : ""}`;
}

function card(records) {
  const pictured = records.filter((record) => record.has_picture);
  const [first, several] = [pictured[0], records.length > 1];
  const done = several
    ? `Undone. Its ${records.length} parts wait for review again.`
    : "Undone. It waits for review again.";
  const undo = () =>
    undoAnswers([first.id])
      .then(show)
      .then(() => toast(done));
  return make(
    "div.card.stack.answered",
    evidence(first),
    several &&
      make(
        "div.members",
        pictured.map((record) => partPicture(record)),
      ),
    make("div.row", make("b.grow", answer(records), several && ` (${records.length} parts)`), button("Undo", undo)),
    !several && first.part_id && make("p.hint", `Id ${first.part_id}`),
  );
}

export const show = inTurn(async () => {
  const answers = await get(`answers?limit=${limit}`);
  fill($("#answered .cards"), [answers, known.classes], () => answers.map(card));
  $("#answered > button").hidden = answers.length < limit || limit === MOST;
});

$("#answered > button").onclick = acting(() => {
  limit = Math.min(2 * limit, MOST);
  return show();
});
