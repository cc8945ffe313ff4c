// A later turn of a thread. It runs under the schedule's key, so the journal shows whether it has begun.
import { type Json, toJson } from "../json.js";
import type { Entry } from "../ports/store.js";
import { dataOf } from "./entry.js";
import type { Scope } from "./scope.js";
import { remindAt } from "./waits.js";

/** No other run may have a key that begins so, or it would count as the scheduled turn. */
export const SCHEDULE_KEY = "victor.scheduled:";

/** The data of `schedule`. */
export interface Schedule {
  key: string;
  at: number;
  input: Json;
}

export async function schedule(scope: Scope, name: string, at: number, given: unknown): Promise<void> {
  const key = `${SCHEDULE_KEY}${scope.run.turn.id}${scope.path}#${name}`;
  if (dataOf<Schedule>(scope, "schedule").some((own) => own.key === key)) return;
  scope.checkOpen();
  const input = toJson(given ?? null, "The input of ctx.schedule()") as Json;
  scope.run.checkInput?.(input);
  await remindAt(scope, at);
  scope.write("schedule", { key, at, input } satisfies Schedule);
  await scope.run.journal.commit();
}

export const scheduleIn = ({ data }: Entry) => data as unknown as Schedule;

/** The entries of the schedules whose turn has not begun, the earliest first. */
export function schedulesIn(...lists: readonly (readonly Entry[])[]): Entry[] {
  const byKey = new Map<string | undefined, Entry>();
  for (const entries of lists)
    for (const entry of entries) {
      if (entry.type === "schedule") byKey.set(scheduleIn(entry).key, entry);
      // What the original has scheduled is not a fork's to do.
      else if (entry.type === "trial") byKey.clear();
      else if (entry.type === "run.start" && byKey.size) byKey.delete((entry.data as { key?: string }).key);
    }
  return [...byKey.values()].sort((a, b) => scheduleIn(a).at - scheduleIn(b).at);
}
