// A sync finds the threads that changed by their times. One whose title changed has the same time, so it is noted.
import { ulid } from "ulid";
import type { Records } from "../ports/store.js";

/** The namespace of what belongs to this copy of a store alone. A store that has never synced has nothing in it. */
export const DEVICE = "victor.sync.device";
export const DEVICE_KEY = "device";
export const TOUCHED = "touched:";

export async function noteTouched(records: Records, thread: string): Promise<void> {
  if (await records.get(DEVICE, DEVICE_KEY)) await records.write(DEVICE, [[TOUCHED + thread, ulid()]]);
}
