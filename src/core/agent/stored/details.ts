// What a person has set for a thread. It is a record, since it may change while a run holds the lease.
import { invalidArgument } from "../../errors.js";
import { dataOf } from "../../journal/entry.js";
import { threadNotFound } from "../../journal/root-run.js";
import type { Entry, Store } from "../../ports/store.js";
import { threadNamespace } from "../../records/copies.js";
import { noteForInspector } from "../../records/inspected.js";
import { noteTouched } from "../../records/touched.js";
import { replay } from "../replay.js";

const KEY = "details";
const MAX_TITLE_CHARS = 200;
const OWN_TITLE_CHARS = 80;
/** A run's input is among this many of its entries, also after a rewind. */
const FIRST_ENTRIES = 8;
const FOR_TITLES = /^(?:run\.start|agent\.(?:input|history))$/;

/** What a person thought of a turn. */
export type Mark = {
  value: "good" | "bad";
  note?: string;
  /** Who marked it, if a server knows. */
  by?: string;
};

/** `run` is the id of the turn's run. `turn` counts the turns before it, and is gone once it is rewound. */
export type StoredMark = Mark & { run: string; turn?: number };

/** `from` is where the thread began again, after all its turns were rewound. */
export type Details = {
  title?: string;
  settings?: Record<string, string>;
  from?: number;
  marks?: StoredMark[];
};

const oneLine = (text: string) => text.replace(/\s+/g, " ").trim();

export async function readDetails({ records }: Store, thread: string): Promise<Details> {
  return ((await records.get(threadNamespace(thread), KEY)) ?? {}) as Details;
}

export async function changeDetails({ records }: Store, thread: string, change: (old: Details) => Details) {
  await records.update(threadNamespace(thread), KEY, (old) => change((old ?? {}) as Details));
  await noteTouched(records, thread);
  await noteForInspector(records, thread);
}

/** The title that the thread was given, or else the start of its first input. */
export async function titleOf(store: Store, thread: string, details?: Details): Promise<string> {
  const { title, from = 0 } = details ?? (await readDetails(store, thread));
  if (title) return title;
  const opening = await store.read(thread, { from, to: from + FIRST_ENTRIES });
  const entries = opening.filter(({ type }) => FOR_TITLES.test(type));
  const [first = textInState(opening)] = replay({ path: "", entries })
    .flatMap(
      (event) => (event.path ? [] : event.type === "history" ? event.events : [event]) as (typeof event)[],
    )
    .flatMap((event) => (event.type === "input" ? event.text : []));
  return Array.from(oneLine(first.slice(0, 400)))
    .slice(0, OWN_TITLE_CHARS)
    .join("");
}

/** The first text among the keys that a graph, workflow or team was given. */
function textInState(entries: readonly Entry[]): string {
  const [step] = dataOf<{ changes: [string, string[], unknown][] }>({ path: "", entries }, "graph.step");
  return step?.changes.map(([, , value]) => value).find((value) => typeof value === "string") ?? "";
}

/** An empty title goes back to the start of the first input. */
export async function renameThread(store: Store, thread: string, title: string): Promise<void> {
  if (typeof title !== "string" || title.length > MAX_TITLE_CHARS)
    throw invalidArgument(`A title is text of at most ${MAX_TITLE_CHARS} characters.`);
  if (!(await store.read(thread, { to: 1 })).length) throw threadNotFound(thread);
  await changeDetails(store, thread, (old) => ({ ...old, title: oneLine(title) }));
}
