// How the station's facts are put into words.

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;

/** Rounded down, so that a score below the threshold never reads as reaching it. */
export const score = (value) => (value === null ? "" : (Math.floor(value * 1000) / 1000).toFixed(3));

export const time = (milliseconds) =>
  new Date(milliseconds).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });

export const exactTime = (milliseconds) => {
  const moment = new Date(milliseconds);
  return moment.toDateString() === new Date().toDateString() ? moment.toLocaleTimeString() : moment.toLocaleString();
};

const REASONS = {
  program: "Not in this program",
  late: "Judged too late",
  fault: "During a fault",
  "cut-off": "Never seen whole",
  count: "Another number of parts",
  changeover: "During a changeover",
  overruled: "Not let through",
};
const VERDICTS = { unfamiliar: "Unfamiliar", ambiguous: "Ambiguous", empty: "No part", error: "Not judged" };

const SIZE = "Wrong size";
const CHECKS = {
  length: SIZE,
  width: SIZE,
  proportion: SIZE,
  lightness: "Too light or dark",
  colour: "Wrong colour",
  shape: "Wrong shape",
  edge: "Damaged edge",
  holes: "Wrong hole",
};

function fault({ cause, mirrored, checks = {}, failed, gauges = {} }) {
  const failedGauges = Object.keys(gauges).filter((name) => !gauges[name].passed);
  if (cause === "gauge") return `Failed ${failedGauges.join(", ") || "a gauge"}`;
  if (cause === "overlap") return "Parts overlap";
  if (mirrored) return "Mirror image";
  if (cause === "size") return SIZE;
  if (cause === "difference") return "Damaged";
  if (cause !== "outline") return undefined;
  const excess = (check) => checks[check] ?? Number(failed?.includes(check) ?? 0);
  // As the station explains it: a wrong size first, and then a hole or an edge.
  const plain = ["length", "width", "holes", "edge"].find((check) => checks[check] > 1 || failed?.includes(check));
  const worst = plain ?? Object.keys(CHECKS).sort((a, b) => excess(b) - excess(a))[0];
  return excess(worst) > 0 ? CHECKS[worst] : undefined;
}

/** Why a verdict, a part in view or a record did not pass. It is short, and comes before any name. */
export const reason = (part) => REASONS[part.reason] ?? fault(part) ?? VERDICTS[part.verdict] ?? "";

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

export function measures({ measures: inPixels, measures_mm: inMillimetres, gauges = {} }) {
  const { length, width, angle } = inMillimetres ?? inPixels;
  const values = Object.entries(gauges).filter(([, { value }]) => value !== null);
  const gauged = values.map(([name, { value, unit }]) => `; ${name} ${value}${unit ? ` ${unit}` : ""}`).join("");
  return `${length.toFixed(1)} × ${width.toFixed(1)} ${inMillimetres ? "mm" : "px"}, at ${angle.toFixed(0)}°${gauged}`;
}

/** What it was taken for. */
export function subject({ verdict, nearest, rival, error }) {
  if (verdict === "ambiguous") return `${nearest} or ${rival ?? "another class"}`;
  return (verdict === "known" ? nearest : error) ?? "";
}

export const identity = (part) => [reason(part), subject(part)].filter(Boolean).join(": ");

const WITHHELD = {
  "rejected-neighbour": "it was beside a reject",
  "undecided-neighbour": "a part beside it had no verdict yet",
  replaced: "another part replaced or joined it",
  late: "its pulse was late",
  "cut-short": "a reject cut its pulse short",
  stopped: "the station stopped",
  "lost-track": "the encoder failed while it was on its way",
};

export const withheld = (cause) => `Not let through: ${WITHHELD[cause] ?? cause}`;

const SETTINGS = {
  max_turn: "largest turn",
  size_tolerance: "size tolerance",
  smallest_part: "smallest part",
  largest_part: "largest part",
  white_balance: "white balance",
};

/** The station names a setting as its file does. */
export const plainly = (text) => text.replace(/\b[a-z]+_[a-z]+\b/gi, (key) => SETTINGS[key.toLowerCase()] ?? key);

/** The values that a program sets. */
export const tuning = (values) =>
  Object.entries(values)
    .filter(([, value]) => value !== null)
    .map(([key, value]) => `${plainly(key)} ${JSON.stringify(value)}`)
    .join(", ");

const IGNORED = { "too-small": "too small", "too-large": "too large", mark: "marked on the belt" };

export const ignored = (cause) => IGNORED[cause] ?? cause;

export function taught({ class: { name, views }, warnings }) {
  return `Taught ${name} (${count(views, "view")}).${warnings.length > 0 ? ` But ${warnings.join(", and ")}.` : ""}`;
}

export function teaching(told) {
  const words = {
    waiting: () => "Waiting for a part…",
    taught: () => taught(told),
    known: () => `Already known: ${told.class}.`,
    refused: () => `Refused: ${told.detail}.`,
    settled: () =>
      `${told.class} has settled on ${count(told.parts, "part")}.` +
      (told.set_aside > 0 ? ` Look at ${count(told.set_aside, "odd part")} in Review.` : ""),
    undone: () => `Undid the last teaching of ${told.class}.`,
  };
  return words[told.outcome]?.() ?? "";
}

export const settling = ({ name, taken, needed }) =>
  `${name} is settling: ${Math.min(taken, needed)} of ${needed} parts. Until then, most damage may pass.`;

export const THRESHOLD_SOURCES = {
  program: "this program",
  calibration: "the calibration",
  settings: "the settings file",
  model: "the model",
};

export const LOCKS = { setting: "the settings file", key: "the key", switch: "the switch on this page" };
