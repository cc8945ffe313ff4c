import { VictorError } from "../errors.js";
import { createThread } from "../journal/create-thread.js";
import { checkReadable, FORMAT_VERSION } from "../journal/entry.js";
import { HeldValues, withoutHeld } from "../journal/held.js";
import { threadNotFound } from "../journal/root-run.js";
import { isPlainObject, toJson, tryParseJson } from "../json.js";
import { checkOptions } from "../options.js";
import type { Entry, Store } from "../ports/store.js";
import { damageIn } from "./damage.js";

const FORMAT = "victor-edge/thread";

/**
 * Returns a thread, with its subagents, as JSON Lines text: a header, then one entry a line. `importThread()`
 * loads it into any store.
 */
export async function exportThread(store: Store, thread: string): Promise<string> {
  const stored = await new HeldValues(store, thread).load(await store.read(thread));
  if (!stored.length) throw threadNotFound(thread);
  // What `team` and `global` state hold belongs to other threads too.
  const entries = stored.map((entry) => (entry.type === "state" ? withoutHeld(entry) : entry));
  const header = { format: FORMAT, version: FORMAT_VERSION, thread, entries: entries.length };
  return [header, ...entries].map((line) => `${JSON.stringify(line)}\n`).join("");
}

/**
 * Stores the text from `exportThread()` as a thread, and returns its id. That is the exported id, unless you
 * give `thread`. If the text is refused, nothing is stored.
 */
export async function importThread(
  store: Store,
  text: string,
  options: { thread?: string } = {},
): Promise<string> {
  checkOptions("importThread()", options, ["thread"]);
  const [first, ...rest] = text
    .split(/\r\n?|\n/)
    .map((line, index) => ({ text: line.trim(), number: index + 1 })) // trim also takes a byte-order mark
    .filter((line) => line.text);

  const header = tryParseJson(first?.text ?? "");
  if (!isPlainObject(header) || header.format !== FORMAT) {
    throw invalidExport(`its first line is not a "${FORMAT}" header`);
  }
  if (header.version !== FORMAT_VERSION) {
    throw new VictorError(
      "unsupported_format",
      `The export has format ${header.version}, and this version reads ${FORMAT_VERSION}. Upgrade victor-edge.`,
    );
  }
  const entries = rest.map(({ text, number }) => {
    const entry = tryParseJson(text);
    if (!isEntry(entry)) throw invalidExport(`line ${number} is not a whole entry`);
    return toJson<Entry>(entry, `line ${number}`);
  });
  if (entries.length !== header.entries) {
    throw invalidExport(`it has ${entries.length} entries, and its header says ${header.entries}`);
  }
  checkReadable(entries);
  if (entries[0]?.type !== "run.start" || entries[0].scope) {
    throw invalidExport("it does not begin with the start of the thread's own run");
  }
  const damage = damageIn(entries, (position) => rest[position]?.number ?? 0);
  if (damage) throw invalidExport(damage);
  return createThread(store, options.thread ?? (header.thread as string), entries);
}

function isEntry(value: unknown): value is Entry {
  if (!isPlainObject(value)) return false;
  const { v, type, scope, at, data } = value;
  const hasData = isPlainObject(data) || (value.ignorable === true && data !== undefined);
  return [v, at].every(Number.isFinite) && typeof type === "string" && typeof scope === "string" && hasData;
}

function invalidExport(cause: string): VictorError {
  return new VictorError(
    "invalid_export",
    `This is not a complete thread export: ${cause}. Export it again.`,
  );
}
