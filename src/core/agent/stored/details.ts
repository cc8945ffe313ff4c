// What a person has set for a thread. It is a record, since it may change while a run holds the lease.
import { invalidArgument } from "../../errors.js";
import { dataOf } from "../../journal/entry.js";
import { threadNotFound } from "../../journal/root-run.js";
import { canonicalJson } from "../../json.js";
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
  /** How often each of the above was changed, with each mark apart. A sync goes by that. */
  edits?: Record<string, number>;
};

const oneLine = (text: string) => text.replace(/\s+/g, " ").trim();

export async function readDetails({ records }: Store, thread: string): Promise<Details> {
  return ((await records.get(threadNamespace(thread), KEY)) ?? {}) as Details;
}

const MARK = "mark:";

function fieldsOf({ marks = [], edits: _, ...rest }: Details): Record<string, unknown> {
  return { ...rest, ...Object.fromEntries(marks.map((mark) => [MARK + mark.run, mark])) };
}

function detailsOf(fields: Record<string, unknown>, edits: Details["edits"]): Details {
  const pairs = Object.entries(fields).filter(([, value]) => value !== undefined);
  const marks = pairs.flatMap(([name, mark]) => (name.startsWith(MARK) ? [mark as StoredMark] : []));
  const rest = Object.fromEntries(pairs.filter(([name]) => !name.startsWith(MARK)));
  return { ...rest, ...(marks.length > 0 && { marks }), edits };
}

/** `theirs`, with each field that was changed more often here. With no such field it is `theirs` itself. */
export function mergedDetails(ours: Details, theirs: Details): Details {
  const later = Object.entries(ours.edits ?? {}).filter(
    ([name, count]) => count > (theirs.edits?.[name] ?? 0),
  );
  if (!later.length) return theirs;
  const own = fieldsOf(ours);
  const fields = { ...fieldsOf(theirs), ...Object.fromEntries(later.map(([name]) => [name, own[name]])) };
  return detailsOf(fields, { ...theirs.edits, ...Object.fromEntries(later) });
}

export async function changeDetails({ records }: Store, thread: string, change: (old: Details) => Details) {
  await records.update(threadNamespace(thread), KEY, (stored) => {
    const old = (stored ?? {}) as Details;
    const [before, after, edits] = [fieldsOf(old), fieldsOf(change(old)), { ...old.edits }];
    for (const name of Object.keys({ ...before, ...after }))
      if (canonicalJson([before[name] ?? null]) !== canonicalJson([after[name] ?? null]))
        edits[name] = (edits[name] ?? 0) + 1;
    return detailsOf(after, edits);
  });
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
