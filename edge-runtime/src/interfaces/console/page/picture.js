// The camera's picture. Frames are fetched one at a time, and only while a picture is in sight.

import { call, get, url } from "./api.js";
import { make, place, sleep } from "./dom.js";
import { isInSight, known } from "./feed.js";

const PATIENCE_MS = 5000;
const RETRY_MS = 500;
const IDLE_MS = 100;

/** The station's answer, with `image`. It waits a moment for another frame than `last`. */
export async function nextFrame(last) {
  const frame = await get(last ? `live?after=${last.frame}` : "live", PATIENCE_MS);
  frame.image = make("img", { src: `data:image/jpeg;base64,${frame.jpeg}` });
  await frame.image.decode();
  return frame;
}

/** The station keeps one frame for each viewer, whatever the others do. */
const VIEWER = Math.floor(Math.random() * Number.MAX_SAFE_INTEGER);

export const hold = ({ frame }) => call("POST", "live/hold", { frame, viewer: VIEWER });

/** Gives the frame and the track of one of the latest parts. */
export const holdPart = (id) => call("POST", `parts/${id}/hold`, { viewer: VIEWER });

/** It is left blank if the station no longer has it. */
export function recentPicture({ part_id: id, time }) {
  const picture = make("img.shot.small", { src: url(`parts/${id}/picture?${time}`), alt: "" });
  picture.onerror = () => picture.removeAttribute("src");
  return picture;
}

export function closeUp(frame, [x, y, width, height]) {
  const canvas = make("canvas.shot.small", { width: 208, height: 208 });
  const [scale, side] = [frame.image.naturalWidth / frame.width, 1.2 * Math.max(width, height)];
  const square = [x + (width - side) / 2, y + (height - side) / 2, side, side].map((length) => length * scale);
  canvas.getContext("2d").drawImage(frame.image, ...square, 0, 0, canvas.width, canvas.height);
  return canvas;
}

/** How far a point is from a box. */
export const gapTo = ([left, top, width, height], [x, y]) =>
  Math.hypot(Math.max(left - x, 0, x - left - width), Math.max(top - y, 0, y - top - height));

/** The region in force and these masks, to lay over a frame. */
export function regionAndMasks(masks, frame) {
  const region = known.status?.region ? [place(make("div.region"), known.status.region, frame)] : [];
  return [...region, ...masks.map((mask) => place(make("div.mask"), mask, frame))];
}

export class Picture {
  /** What is on the screen. */
  frame = null;
  isFrozen = false;

  constructor(element, onFrame) {
    this.element = element;
    this.canvas = element.appendChild(make("canvas", { role: "img", ariaLabel: "The camera's picture" }));
    this.onFrame = onFrame;
    this.#follow();
  }

  /** Where a pointer is, in the camera's pixels. */
  /** @type {(event: MouseEvent) => [number, number]} */
  locate({ clientX, clientY }) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    return [((clientX - left) * this.frame.width) / width, ((clientY - top) * this.frame.height) / height];
  }

  /** A length on the screen, in the camera's pixels. */
  reach(screenPixels) {
    return (screenPixels * this.frame.width) / this.canvas.clientWidth;
  }

  async #follow() {
    for (;;) {
      if (this.isFrozen || !isInSight() || this.element.offsetParent === null) {
        await sleep(IDLE_MS);
        continue;
      }
      try {
        const frame = await nextFrame(this.frame);
        if (!this.isFrozen) this.#show(frame);
      } catch {
        this.element.classList.add("blind");
        await sleep(RETRY_MS);
      }
    }
  }

  #show(frame) {
    const { naturalWidth: width, naturalHeight: height } = frame.image;
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    this.canvas.getContext("2d").drawImage(frame.image, 0, 0);
    this.element.style.setProperty("--aspect", frame.width / frame.height);
    this.element.classList.remove("blind");
    this.frame = frame;
    this.onFrame(frame);
  }
}
