// Learning the empty belt, and the marks on it that are no parts.

import { call, get, inTurn, url } from "./api.js";
import { confirm } from "./dialog.js";
import { $, acting, button, fill, make, setText } from "./dom.js";
import { known, on, onStatus, present, readStatus } from "./feed.js";
import { undoably } from "./undo.js";
import * as words from "./words.js";

function state({ learnt_belt: belt, program }) {
  if (!belt) return "No belt has been learnt.";
  return `Learnt on ${words.time(belt.time)}, ${belt.program === program.id ? "in this program" : "in the program all"}.`;
}

onStatus((status) => {
  const isLearning = status.faults.some(({ fault }) => fault === "learning-belt");
  const advice = "Learning. Run the empty belt for at least one whole turn, and then finish.";
  setText($("#belt-state"), isLearning ? advice : state(status));
  $("#learn").hidden = isLearning;
  $("#forget").hidden = isLearning || status.learnt_belt?.program !== status.program.id;
  $("#finish-learning").hidden = $("#cancel-learning").hidden = !isLearning;
  const counts = Object.entries(status.ignored).map(([cause, count]) => `${count} ${words.ignored(cause)}`);
  setText($("#ignored"), `Ignored since the start: ${counts.join(", ") || "nothing"}.`);
});

const send = (method, route) => call(method, route).finally(readStatus);

$("#learn").onclick = acting(() =>
  confirm("Learn the empty belt?", "Take every part off the belt. Nothing passes until you finish.", "Start", () =>
    send("POST", "belt/learning"),
  ),
);
$("#finish-learning").onclick = acting(() =>
  undoably("Learnt the empty belt.", "POST", "belt/learning/finish").finally(readStatus),
);
$("#cancel-learning").onclick = acting(() => send("DELETE", "belt/learning"));
$("#forget").onclick = acting(() => {
  const route = `programs/${present().program.id}/belt`;
  const work = () => undoably("Forgot the belt.", "DELETE", route).finally(readStatus);
  return confirm("Forget the belt?", "Its seams and stains may be rejected again.", "Forget", work);
});

function tile({ id }) {
  const picture = make("img.shot", { src: url(`marks/${id}/picture`), alt: "A mark on the belt", loading: "lazy" });
  const remove = () => undoably("Removed the mark.", "DELETE", `marks/${id}`).then(show);
  return make("div", picture, button("Remove", remove));
}

export const show = inTurn(async () => {
  const marks = (await get("marks")).filter(({ program }) => [0, known.status?.program.id].includes(program));
  fill($("#marks"), marks, () => marks.map(tile));
});

on("classes", () => location.hash === "#tune" && show().catch(() => {}));
