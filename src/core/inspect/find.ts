// Lists the threads of the index that fit some filters.
import { titleOf } from "../agent/stored/details.js";
import { mentions } from "../agent/stored/search.js";
import { isTrialThread } from "../journal/trial.js";
import type { Store, ThreadStatus } from "../ports/store.js";
import { INSPECTED } from "../records/inspected.js";
import { stopwatch } from "../time.js";
import { ROW, type Row } from "./index/batch.js";
import { type Figures, figuresOf } from "./index/tally.js";

/** A filter that few threads fit returns what it has after this long, with the place to go on from. */
const PATIENCE_MS = 1000;
const ROWS_A_READ = 1000;

export interface Filters {
  status?: ThreadStatus;
  model?: string;
  tool?: string;
  owner?: string;
  minCost?: number;
  /** The code of an error, or "any". */
  error?: string;
  mark?: "good" | "bad";
  /** Whether forks and the runs of evaluations are listed. By default they are not. */
  trials?: "shown" | "hidden";
  /** Words that are in the title or the messages, or a part of the id. */
  text?: string;
}

export type FoundThread = Omit<Row, "tally"> & { title: string; figures: Figures };

export interface FoundThreads {
  threads: FoundThread[];
  /** The `after` of the next page, if there may be one. */
  next?: string;
  /** With `next`: the time back to which it has looked. */
  reached?: number;
}

function fits(row: Row, { status, model, tool, owner, minCost, error, mark, trials }: Filters): boolean {
  return (
    (trials === "shown" || !isTrialThread(row.thread)) &&
    (!status || row.status === status) &&
    (!model || row.models.some((name) => name === model || name.endsWith(`:${model}`))) &&
    (!tool || row.tools.includes(tool)) &&
    (!owner || row.owner === owner) &&
    (!minCost || (row.tally.cost ?? 0) >= minCost) &&
    (!error || row.errors.some((code) => error === "any" || code === error)) &&
    (!mark || row.marks[mark] > 0)
  );
}

/** Only `text` reads journals, and only those of the threads that fit the other filters. */
export async function findThreads(
  store: Store,
  { limit, after: given, ...filters }: Filters & { limit: number; after?: string },
  mayRead: (thread: string) => Promise<boolean>,
): Promise<FoundThreads> {
  const [threads, elapsed] = [[] as FoundThread[], stopwatch()];
  for (let [after, size] = [given, limit + 1]; ; size = ROWS_A_READ) {
    const page = await store.records.list(INSPECTED, { prefix: ROW, after, limit: size });
    for (const [key, value] of page) {
      const row = value as unknown as Row;
      if (threads.length === limit || (after !== given && elapsed() > PATIENCE_MS))
        return { threads, next: after, reached: row.updatedAt };
      after = key;
      const found =
        fits(row, filters) && (await mayRead(row.thread)) && (await described(store, row, filters.text));
      if (found) threads.push(found);
    }
    if (page.length < size) return { threads };
  }
}

async function described(store: Store, { tally, ...row }: Row, text = ""): Promise<FoundThread | undefined> {
  const { thread } = row;
  // A thread that cannot be read is listed with its error.
  const title = await titleOf(store, thread).catch(() => "");
  const has = thread.includes(text.trim()) || (await mentions(store, thread, title, text).catch(() => false));
  return has ? { ...row, title, figures: figuresOf(tally) } : undefined;
}
