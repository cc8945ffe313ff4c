// Lists threads a page at a time, and searches them.
import { invalidArgument } from "../../errors.js";
import type { Progress } from "../../journal/events.js";
import { readEntries } from "../../journal/lease.js";
import type { Store, ThreadInfo, ThreadQuery } from "../../ports/store.js";
import { type PastEvent, replay } from "../replay.js";
import { titleOf } from "./details.js";

/** A search reads its threads, so one request takes only this many. */
const SEARCHED_AT_ONCE = 100;

/** A thread in a list. Its `title` is the one that it was given, or else the start of its first input. */
export interface ListedThread extends ThreadInfo {
  title: string;
}

export interface Search extends ThreadQuery {
  limit: number;
  search?: string;
  /** A time, and after a colon the thread of that time with which the page before ended. */
  before?: string;
}

export interface Found<Listed = ListedThread> {
  threads: Listed[];
  /** The `before` of the next page, if there may be one. */
  next?: string;
}

/** `describe` gives nothing for a thread that does not fit the search. */
export async function findThreads<Row extends ThreadInfo, Listed>(
  { search, before, limit, ...query }: Search,
  list: (query: ThreadQuery) => Promise<Row[]>,
  describe: (row: Row) => Promise<Listed | undefined>,
): Promise<Found<Listed>> {
  const count = search ? SEARCHED_AT_ONCE : limit;
  const rows = await (before
    ? rowsBefore(before, count + 1, query, list)
    : list({ ...query, limit: count + 1 }));
  const threads: Listed[] = [];
  let seen = 0;
  while (seen < Math.min(rows.length, count) && threads.length < limit) {
    const batch = rows.slice(seen, Math.min(seen + (search ? 1 : limit), count));
    for (const listed of await Promise.all(batch.map(describe))) if (listed) threads.push(listed);
    seen += batch.length;
  }
  const last = seen < rows.length && rows[seen - 1];
  return { threads, ...(last && { next: `${last.updatedAt}:${last.thread}` }) };
}

/** Unlike an offset, this misses no thread when others are added or deleted between two pages. */
async function rowsBefore<Row extends ThreadInfo>(
  before: string,
  count: number,
  query: ThreadQuery,
  list: (query: ThreadQuery) => Promise<Row[]>,
): Promise<Row[]> {
  const [, digits, thread] = /^(\d+)(?::(.+))?$/s.exec(before) ?? [];
  if (!digits) throw invalidArgument('"before" is the end of the page before, or a time in milliseconds.');
  const latest = Number(digits) - (thread === undefined ? 1 : 0);
  for (let limit = 4 * count; ; limit *= 4) {
    const all = await list({ ...query, limit });
    const rows = all.filter(({ updatedAt }) => updatedAt <= latest);
    const place = rows.findIndex((row) => row.thread === thread);
    const isPlaceKnown = place >= 0 || rows.some(({ updatedAt }) => updatedAt < latest);
    if (all.length < limit || (isPlaceKnown && rows.length > place + count))
      return rows.slice(place + 1, place + 1 + count);
  }
}

/** Letters and marks that Unicode does not take apart. */
const PLAIN: Record<string, string> = {
  ß: "ss",
  ł: "l",
  ø: "o",
  đ: "d",
  ı: "i",
  æ: "ae",
  œ: "oe",
  ς: "σ",
  "’": "'",
};

const plain = (text: string) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/[ßłøđıæœς’]/g, (letter) => PLAIN[letter] as string);

/** The texts of the turns that stand. */
function saidIn(events: readonly (Progress | PastEvent)[], turns: string[][] = [[]]): string[] {
  for (const event of events) {
    if (event.type === "history") saidIn(event.events, turns);
    if (event.type === "rewind") turns.splice(event.turn + 1);
    if (event.type === "input" && event.turn !== undefined) turns[event.turn + 1] ??= [];
    if (event.type === "input" || event.type === "reply") turns.at(-1)?.push(event.text);
  }
  return turns.flat();
}

/** Whether each word of the search is in the thread's title or messages. Letter case and accents do not count. */
export async function mentions(store: Store, thread: string, title: string, search: string) {
  const missingIn = (text: string, words: string[]) => words.filter((word) => !text.includes(word));
  const left = missingIn(plain(title), plain(search).split(/\s+/));
  if (!left.length) return true;
  const said = saidIn(replay({ path: "", entries: await readEntries(store, thread) }));
  return !missingIn(plain(said.join("\n")), left).length;
}

export function searchStore(store: Store, query: Search): Promise<Found> {
  return findThreads(
    query,
    (page) => store.list(page),
    async (info) => {
      const title = await titleOf(store, info.thread);
      const fits = !query.search || (await mentions(store, info.thread, title, query.search));
      return fits ? { ...info, title } : undefined;
    },
  );
}
