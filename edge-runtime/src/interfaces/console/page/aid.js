// Figures to focus the lens and to set the exposure by. They are measured here, on the picture that is shown.

import { $, setText } from "./dom.js";
import { known } from "./feed.js";

/** The sharpness is that of the steepest edges, which this share of the pixels exceeds. */
const STEEPEST = 0.002;
const WHITE = 250;
/** With more of the picture white than this, or a mean below that, the exposure is called wrong. */
const [MAX_WHITE_SHARE, MIN_BRIGHTNESS] = [0.02, 0.2];

let best = 0;

/** The level that `share` of a histogram's `total` lies above. */
function levelAbove(histogram, total, share) {
  let above = 0;
  return histogram.findLastIndex((count) => {
    above += count;
    return above > share * total;
  });
}

function measure({ data, width, height }) {
  const [levels, slopes] = [new Uint32Array(256), new Uint32Array(361)];
  // Green is most of the brightness, and what a colour sensor resolves best.
  const level = (x, y) => data[4 * (y * width + x) + 1];
  let sum = 0;
  for (let y = 1; y < height; y += 1) {
    for (let x = 1; x < width; x += 1) {
      const [here, across, down] = [level(x, y), level(x, y) - level(x - 1, y), level(x, y) - level(x, y - 1)];
      sum += here;
      levels[here] += 1;
      slopes[Math.floor(Math.sqrt(across * across + down * down))] += 1;
    }
  }
  const total = (width - 1) * (height - 1);
  const contrast = levelAbove(levels, total, STEEPEST) - levelAbove(levels, total, 1 - STEEPEST);
  const white = levels.subarray(WHITE).reduce((all, count) => all + count) / total;
  // An empty belt has only noise, which would pass for a sharp edge.
  const sharpness = contrast < 32 ? null : Math.round((100 * levelAbove(slopes, total, STEEPEST)) / contrast);
  return { sharpness, brightness: sum / total / 255, white };
}

/** Measures the region of interest of a canvas that shows `frame`, while the aid is open. */
export function showAid(canvas, frame) {
  if (!$("#aid").open) return;
  const scale = canvas.width / frame.width;
  const region = (known.status?.region ?? [0, 0, frame.width, frame.height]).map((length) =>
    Math.round(length * scale),
  );
  const { sharpness, brightness, white } = measure(canvas.getContext("2d").getImageData(...region));
  best = Math.max(best, sharpness);
  const focus = sharpness === null ? "Sharpness: put a part in view." : `Sharpness ${sharpness}, and ${best} at best.`;
  const light = `Brightness ${Math.round(100 * brightness)}%, and ${(100 * white).toFixed(1)}% is white.`;
  const advice = white > MAX_WHITE_SHARE ? "Too bright." : brightness < MIN_BRIGHTNESS ? "Dark." : "";
  setText($("#sharpness"), focus);
  setText($("#exposure"), `${light} ${advice}`);
}

$("#aid").ontoggle = () => (best = 0);
