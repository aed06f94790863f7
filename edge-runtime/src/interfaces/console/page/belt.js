// Learning the empty belt, and the marks on it that are no parts.

import { call, get, url } from "./api.js";
import { confirm } from "./dialog.js";
import { $, acting, button, make, setText, toast } from "./dom.js";
import { known, on, readStatus } from "./feed.js";
import * as words from "./words.js";

function state({ learnt_belt: belt, program }) {
  if (!belt) return "No belt has been learnt.";
  return `Learnt on ${words.time(belt.time)}, ${belt.program === program.id ? "in this program" : "in the program all"}.`;
}

on("status", (status) => {
  if (!status) return;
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
$("#finish-learning").onclick = acting(async () => {
  await send("POST", "belt/learning/finish");
  toast("Learnt the empty belt.");
});
$("#cancel-learning").onclick = acting(() => send("DELETE", "belt/learning"));
$("#forget").onclick = acting(() => {
  const route = `programs/${known.status.program.id}/belt`;
  return confirm("Forget the belt?", "Its seams and stains may be rejected again.", "Forget", () => send("DELETE", route));
});

function tile({ id }) {
  const picture = make("img.shot", { src: url(`marks/${id}/picture`), alt: "A mark on the belt", loading: "lazy" });
  return make("div", picture, button("Remove", () => call("DELETE", `marks/${id}`).then(show)));
}

export async function show() {
  const marks = (await get("marks")).filter(({ program }) => [0, known.status?.program.id].includes(program));
  $("#marks").replaceChildren(...marks.map(tile));
}
