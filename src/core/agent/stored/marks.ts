// Marking a turn good or bad.
import { invalidArgument } from "../../errors.js";
import type { History } from "../../journal/entry.js";
import { readEntries } from "../../journal/lease.js";
import { threadNotFound } from "../../journal/root-run.js";
import { type StoredTurn, turnsOf } from "../../journal/turns.js";
import type { Store } from "../../ports/store.js";
import { Session } from "../session.js";
import { changeDetails, type Details, type Mark, readDetails } from "./details.js";

const MAX_NOTE_CHARS = 2000;

/** A `value` of null takes the turn's mark away. */
export type Marking = { turn: number; value: Mark["value"] | null; note?: string };

/** The marks of the turns that stand, by the number of the turn. */
export function marksIn({ marks = [] }: Details): Record<number, Mark> {
  return Object.fromEntries(
    marks.flatMap(({ run, turn, ...mark }) => (turn === undefined ? [] : [[turn, mark]])),
  );
}

/** The run of each turn that stands. A turn that came with the thread's `history` has none. */
export function runsByTurn(history: History): (StoredTurn | undefined)[] {
  const runs = turnsOf(history);
  if (runs[0]?.kind !== "agent") return runs;
  return new Session(history).marks.map(({ run }, turn, all) =>
    all[turn + 1]?.run === run ? undefined : runs[run - 1],
  );
}

export async function markTurn(store: Store, thread: string, { turn, value, note }: Marking, by?: string) {
  if (value !== "good" && value !== "bad" && value !== null)
    throw invalidArgument('A mark is "good" or "bad", or null to take it away.');
  if (note !== undefined && !(typeof note === "string" && note.length <= MAX_NOTE_CHARS))
    throw invalidArgument(`A mark's note is text of at most ${MAX_NOTE_CHARS} characters.`);
  const runs = runsByTurn({ path: "", entries: await readEntries(store, thread) });
  if (!runs.length) throw threadNotFound(thread);
  const run = Number.isInteger(turn) && runs[turn]?.id;
  if (!run)
    throw invalidArgument(
      Number.isInteger(turn) && turn in runs
        ? `Turn ${turn} came with the thread's history, so it has no run to mark.`
        : `The thread has the turns 0 to ${runs.length - 1}, and not ${JSON.stringify(turn)}.`,
    );
  await changeDetails(store, thread, ({ marks = [], ...rest }) => ({
    ...rest,
    marks: [
      ...marks.filter((own) => own.run !== run),
      ...(value ? [{ run, turn, value, note: note || undefined, by }] : []),
    ],
  }));
}

/** A turn that is rewound keeps its mark, and the turn that takes its number begins with none. */
export async function unnumberMarks(store: Store, thread: string, kept: number): Promise<void> {
  const isLater = ({ turn = -1 }) => turn >= kept;
  if (!(await readDetails(store, thread)).marks?.some(isLater)) return;
  await changeDetails(store, thread, (old) => ({
    ...old,
    marks: old.marks?.map((mark) => (isLater(mark) ? { ...mark, turn: undefined } : mark)),
  }));
}
