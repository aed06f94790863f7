// How the station's facts are put into words.

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;

/** Rounded down, so that a score below the threshold never reads as reaching it. */
export const score = (value) => (value === null ? "" : (Math.floor(value * 1000) / 1000).toFixed(3));

export const time = (milliseconds) =>
  new Date(milliseconds).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });

const REASONS = {
  program: "not in this program",
  late: "judged too late",
  fault: "during a fault",
  "cut-off": "never seen whole",
};

/** What a part is, for a verdict, a part in view or a record. */
export function identity({ verdict, nearest, rival, reason, error }) {
  const words = {
    known: nearest,
    unfamiliar: "Unfamiliar",
    ambiguous: rival ? `${nearest} or ${rival}?` : "Ambiguous",
    empty: "No part",
  };
  return (words[verdict] ?? error ?? "Error") + (REASONS[reason] ? `, ${REASONS[reason]}` : "");
}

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
    undone: () => `Undid the last teaching of ${told.class}.`,
  };
  return words[told.outcome]?.() ?? "";
}

export const THRESHOLD_SOURCES = {
  program: "this program",
  calibration: "the calibration",
  settings: "the settings file",
  model: "the model",
};

export const LOCKS = { setting: "the settings file", key: "the key", switch: "this switch" };
