// "This one is bad": keeping a part's picture, so that its class refuses the like of it.

import { LONG_PATIENCE_MS } from "./api.js";
import { toast } from "./dom.js";
import { change } from "./undo.js";

const REFUSING = ["tightened", "already-refused"];

/** `part` is a record, or a frame and a track. */
export async function callBad(classId, part) {
  const [{ effect, summary }, undo] = await change("POST", `classes/${classId}/bad-parts`, part, LONG_PATIENCE_MS);
  toast(summary, { isProblem: !REFUSING.includes(effect), undo });
}
