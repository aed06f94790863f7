// Changes that say what they did, and offer to take it back.

import { LONG_PATIENCE_MS, call, json, request } from "./api.js";
import { toast } from "./dom.js";
import { readStatus } from "./feed.js";

export const undoChange = (id) => call("POST", `changes/${id}/undo`, undefined, LONG_PATIENCE_MS).then(readStatus);

/** Gives the station's answer, and the function that undoes the change if there is one. */
export async function change(...parts) {
  const response = await request(...parts);
  const id = response.headers.get("Twinsight-Change");
  return [await json(response), id && (() => undoChange(id))];
}

/** Makes a change, and says `done` beside its Undo. */
export async function undoably(done, ...parts) {
  const [, undo] = await change(...parts);
  toast(done, { undo });
}
