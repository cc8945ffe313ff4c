// The inspector finds the threads that changed by their times. One that changed with no new time is noted.
import type { Records } from "../ports/store.js";
import { OWN_RECORDS, threadNamespace, writeNote } from "./copies.js";

/** The namespace of the inspector's index. A store that was never inspected has nothing in it. */
export const INSPECTED = "victor.inspector";
export const INSPECTED_KEEPER = OWN_RECORDS + INSPECTED;
export const SWEEP = "sweep";
export const DUE = "due:";

/** Call it after the change. */
export async function noteForInspector(records: Records, thread: string): Promise<void> {
  if (!(await records.get(INSPECTED, SWEEP))) return;
  await writeNote(records, threadNamespace(thread), INSPECTED_KEEPER, DUE + thread);
  await records.write(INSPECTED, [[DUE + thread, true]]);
}
