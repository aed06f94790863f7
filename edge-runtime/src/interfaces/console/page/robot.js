// Tying the picture to a robot's coordinates.

import { get, inTurn } from "./api.js";
import { $, acting, button, fill, make, setText } from "./dom.js";
import { on } from "./feed.js";
import { choosePart } from "./scale.js";
import { number } from "./tune.js";
import { undoably } from "./undo.js";

/** @typedef {{pixel: number[], robot: number[]}} Point */

const form = $("#robot");
const COORDINATE = { least: -999_999, most: 999_999, example: -120.5 };

/** @type {(done: string, edit: (points: Point[]) => Point[]) => Promise<void>} */
const save = async (done, edit) => undoably(done, "PUT", "robot/points", edit((await get("robot")).points)).then(show);

const show = inTurn(async () => {
  const robot = await get("robot");
  const line = (/** @type {Point} */ point, /** @type {number} */ place) => {
    const missed = robot.residuals ? `, missed by ${robot.residuals[place].toFixed(3)}` : "";
    const remove = () =>
      save("Removed the point.", (points) => points.filter((other) => String(other.pixel) !== String(point.pixel)));
    return make("li", make("div.grow", `${point.robot.join(", ")}${missed}`), button("Remove", remove, ".danger"));
  };
  fill($("ol", form), robot, () => robot.points.map(line));
  setText(
    $("[role=status]", form),
    robot.residuals ? "The frame is set." : "There is no frame until three points lie well off one line.",
  );
});

form.onsubmit = acting(() => {
  const robot = ["x", "y"].map((axis) => number(form.elements[axis], `The robot's ${axis}`, COORDINATE));
  const add = (/** @type {{class: ?string, pick_pixel?: number[], measures: {centre: number[]}}} */ part) => {
    if (!part.class) throw new Error("That part is not a known one, so it has no pick point.");
    return save("Added the point.", (points) => [...points, { pixel: part.pick_pixel ?? part.measures.centre, robot }]);
  };
  return choosePart(`Which part did the robot touch at ${robot.join(", ")}?`, add);
});

const refresh = () => location.hash === "#tune" && show().catch(() => {});
on("classes", refresh);
addEventListener("hashchange", refresh);
