// A view's picture to draw on, with the gauges and the pick point that apply to it.

import { get, url } from "./api.js";
import { clamp, make } from "./dom.js";

export const WIDTH = 480;

/** @typedef {[number, number]} Point Shares of the picture's width and height. */

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {{name: ?string, points: Point[]}} drawing A line, an area, or the pick point.
 * @param {string} ink
 */
export function trace(pen, { name, points }, ink) {
  const places = points.map(([x, y]) => [x * pen.canvas.width, y * pen.canvas.height]);
  const [x, y] = places[0];
  Object.assign(pen, { strokeStyle: ink, fillStyle: ink, lineWidth: 3, font: "bold 16px system-ui" });
  pen.beginPath();
  if (places.length === 1) pen.arc(x, y, 7, 0, 2 * Math.PI);
  else for (const [x, y] of places) pen.lineTo(x, y);
  pen.closePath();
  pen.stroke();
  pen.fillText(name ?? "Pick", x + 4, y - 10);
}

/**
 * `clear` wipes the canvas but for what is stored, and gives its pen. `pointOf` says where a pointer is.
 * @param {number} viewId
 * @param {string} label
 */
export async function easel(viewId, label) {
  const picture = make("img", { src: url(`views/${viewId}/picture`), alt: "The view", draggable: false });
  const [drawings] = await Promise.all([get(`views/${viewId}/drawings`), picture.decode()]);
  const aspect = picture.naturalHeight / picture.naturalWidth;
  const canvas = make("canvas", { width: WIDTH, height: WIDTH * aspect, ariaLabel: label });
  const clear = () => {
    const pen = canvas.getContext("2d");
    pen.clearRect(0, 0, canvas.width, canvas.height);
    for (const drawing of drawings) trace(pen, drawing, "#6db3ff");
    return pen;
  };
  /** @type {(event: PointerEvent) => Point} */
  const pointOf = ({ clientX, clientY }) => {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return [clamp((clientX - left) / width, 0, 1), clamp((clientY - top) / height, 0, 1)];
  };
  clear();
  return { element: make("div.easel", picture, canvas), canvas, aspect, clear, pointOf };
}
