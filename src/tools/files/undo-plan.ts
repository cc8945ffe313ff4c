import { VictorError } from "../../core/errors.js";
import { getOrCreate } from "../../core/get-or-create.js";
import type { Files } from "../../core/ports/files.js";
import type { Entry } from "../../core/ports/store.js";
import { type Change, contentAt, writablePath } from "./change.js";
import { type FilesEntry, type Reversal, reversed } from "./history.js";
import { type ChangedTurn, latestChangedTurn } from "./undo-turns.js";

const MAX_NAMED = 10;

export interface UndoPlan {
  changes: Change[];
  /** What to store once they are made. It has a `refusal` if this undo only says what it cannot do. */
  entry: FilesEntry;
}

/** What takes back the latest turn that changed files. An undo that was cut short gets the rest of its plan. */
export async function planUndo(entries: readonly Entry[], files: Files): Promise<UndoPlan> {
  const turn = latestChangedTurn(entries);
  if (!turn) throw new VictorError("nothing_to_undo", "No file changes are left to undo.");

  const byPath = new Map<string, Reversal[]>();
  for (const reversal of [...turn.changes.values()].flat())
    getOrCreate(byPath, reversal.path, () => []).push(reversal);
  const touched = new Set(turn.commands.flatMap((command) => command.touched ?? []));
  const changes: Change[] = [];
  const restored: string[] = [];
  for (const [path, reversals] of byPath) {
    // A thread can be imported, so its paths are checked as a model's are.
    await writablePath(files, path);
    const now = await contentAt(files, path);
    const earlier = await reversed(now, reversals);
    if (earlier) {
      if (earlier.content !== now)
        changes.push({ path, before: now, after: earlier.content, mode: earlier.mode });
      if (earlier.content !== now || reversals[0]?.before !== reversals.at(-1)?.after) restored.push(path);
    } else if (!touched.has(path) && !turn.hasUnwatched) {
      const problem = `"${path}" has changed since, and undoing would lose that.`;
      throw new VictorError("file_changed", `${problem} Nothing was undone.`);
    }
  }
  restored.sort();
  if (!turn.untold.length) return { changes, entry: { undone: [...turn.changes.keys()], restored } };
  const told = turn.untold.map(({ position }) => position);
  return { changes: [], entry: { told, refusal: refusalOf(turn, restored) } };
}

function refusalOf({ untold, changes }: ChangedTurn, restorable: readonly string[]): string {
  const names = listed(untold.map(({ name }) => name));
  const touched = listed(untold.flatMap((command) => command.touched ?? []));
  const problem = touched
    ? `The latest turn changed ${touched} through ${names}, which cannot be undone.`
    : `The latest turn called ${names}. If that changed files, it cannot be undone.`;
  const next = changes.size
    ? `take back the turn's other changes (${listed(restorable) || "none"})`
    : "leave that turn as it is and take back the one before";
  return `${problem} Nothing was undone. Undo again to ${next}.`;
}

function listed(items: readonly string[]): string {
  const all = [...new Set(items)];
  const more = all.length > MAX_NAMED ? ` and ${all.length - MAX_NAMED} more` : "";
  return all.slice(0, MAX_NAMED).join(", ") + more;
}
