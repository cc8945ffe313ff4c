import { digestOf } from "../../core/digest.js";
import { checkCounts, invalidArgument } from "../../core/errors.js";
import { getOrCreate } from "../../core/get-or-create.js";
import { type JsonObject, toJson } from "../../core/json.js";
import { checkOptions } from "../../core/options.js";
import type { Item } from "../../core/records/index-log.js";
import { chunksOf } from "./chunks/chunks.js";
import { fullTextOf } from "./passages.js";

/** Enough for the embedder to find texts of like length, and little enough to lose in an abort. */
const CHUNKS_A_WRITE = 64;
/** Part of each document's digest. Raise it when chunks are cut differently, and documents are cut anew. */
const CHUNKER_VERSION = 2;
const FILE_NAME = /\.[a-z]\w{0,4}(?:$|[#, ])/i;

/** A whole document for `index.sync()`, which splits it into chunks. */
export interface SyncDocument<Metadata = JsonObject> {
  /** Names the document from one sync to the next, such as by its path. */
  id: string;
  text: string;
  /** It is searched with each chunk. The default is `metadata.title`, or else the id if that is a file's name. */
  title?: string;
  /** Each of its chunks gets this, with `document`, its id, and `line`, where the chunk begins. */
  metadata?: Omit<Metadata, "document" | "line">;
}

/** What `index.sync()` did. All but `chunks` count documents. */
export interface SyncReport {
  /** How many documents were new. */
  added: number;
  updated: number;
  unchanged: number;
  removed: number;
  /** How many chunks were embedded. */
  chunks: number;
}

/** The options of `index.sync()`. */
export interface SyncOptions {
  /**
   * Reports how many documents are `done`, with a fraction for a long one that is under way. `total` is known
   * if they were given as a list.
   */
  onProgress?(progress: { done: number; total?: number; chunks: number }): void;
  /** Aborts the sync. What was stored stays, and the next `sync` goes on from there. */
  signal?: AbortSignal;
  /** Leaves alone the documents of earlier calls that are not among these. By default they are removed. */
  keepOthers?: boolean;
  /** The size of a chunk in characters. The default, 800, fits a model that reads 256 tokens. */
  chunkSize?: number;
}

/** An entry on its way into an index. With neither a `vector` nor `stored` ones, its text is embedded. */
export interface NewEntry {
  item: Item;
  vector?: ArrayLike<number>;
  stored?: Uint8Array;
}

/** The index, as a sync uses it. */
interface Target {
  items: readonly (Item | undefined)[];
  /** An item's vectors, as they are stored. */
  vectorsOf(item: Item): Uint8Array | undefined;
  /** Embeds and stores some entries, and then removes others. */
  write(entries: NewEntry[], removed: string[]): Promise<void>;
}

/** Makes the chunks in an index those of `documents`. */
export async function syncDocuments(
  documents: Iterable<SyncDocument> | AsyncIterable<SyncDocument>,
  { onProgress, signal, keepOthers, chunkSize = 800 }: SyncOptions,
  { items, vectorsOf, write }: Target,
): Promise<SyncReport> {
  checkCounts(50, { chunkSize });
  const stored = new Map<string, Item[]>();
  const addedIds = new Set<string>();
  for (const item of items) {
    if (item?.origin) getOrCreate(stored, item.origin[0], () => []).push(item);
    else if (item) addedIds.add(item.id);
  }

  const report: SyncReport = { added: 0, updated: 0, unchanged: 0, removed: 0, chunks: 0 };
  const total = Array.isArray(documents) ? documents.length : undefined;
  const seen = new Set<string>();
  let waiting: { items: NewEntry[]; removed: string[] } = { items: [], removed: [] };
  const flush = async (done: number) => {
    signal?.throwIfAborted();
    if (waiting.items.length || waiting.removed.length) await write(waiting.items, waiting.removed);
    report.chunks += waiting.items.filter(({ stored }) => !stored).length;
    waiting = { items: [], removed: [] };
    onProgress?.({ done, total, chunks: report.chunks });
  };

  for await (const document of documents) {
    const { id, text } = document ?? {};
    if (typeof id !== "string" || !id || typeof text !== "string")
      throw invalidArgument(`Document ${seen.size + 1} needs an id and a text, both as strings.`);
    checkOptions(`The document "${id}"`, document, ["id", "text", "title", "metadata"]);
    const taken = ["document", "line"].find((key) => Object.hasOwn(document.metadata ?? {}, key));
    if (taken)
      throw invalidArgument(`The metadata of "${id}" has "${taken}", which each chunk gets. Rename yours.`);
    if (seen.has(id)) throw invalidArgument(`Two documents have the id "${id}".`);
    const digest = await digestOf([text, document.title, document.metadata, chunkSize, CHUNKER_VERSION]);
    const old = stored.get(id) ?? [];
    const current = new Set(old.flatMap((item) => (item.origin?.[1] === digest ? item.id : [])));
    const isWhole = old.length
      ? current.size === old.length && old[0]?.origin?.[2] === old.length
      : !text.trim();
    report[isWhole ? "unchanged" : old.length ? "updated" : "added"]++;

    const chunks = isWhole ? [] : itemsOf(document, digest, chunkSize);
    const clash = chunks.find((chunk) => addedIds.has(chunk.id));
    if (clash) throw invalidArgument(`A chunk of "${id}" would replace the entry "${clash.id}". Rename one.`);
    // A chunk that has only moved keeps its vectors. They are copied now, before a write takes their place.
    const known = new Map(isWhole ? [] : old.map((item) => [fullTextOf(item), vectorsOf(item)]));
    for (const [index, chunk] of chunks.entries()) {
      const entry = { item: toJson(chunk, chunk.id), stored: known.get(fullTextOf(chunk)) };
      // An abort may have left some of a long document's chunks.
      if (!current.has(chunk.id) && waiting.items.push(entry) >= CHUNKS_A_WRITE)
        await flush(seen.size + index / chunks.length);
    }
    const ids = new Set(chunks.map((chunk) => chunk.id));
    for (const item of isWhole ? [] : old) if (!ids.has(item.id)) waiting.removed.push(item.id);
    seen.add(id);
    if (!waiting.items.length) await flush(seen.size);
  }

  for (const [id, old] of keepOthers ? [] : stored) {
    if (seen.has(id)) continue;
    report.removed++;
    for (const item of old) waiting.removed.push(item.id);
  }
  await flush(seen.size);
  return report;
}

function itemsOf({ id, text, title, metadata }: SyncDocument, digest: string, size: number): Item[] {
  const name = [title, metadata?.title, FILE_NAME.test(id) && id].find(
    (own) => typeof own === "string" && own,
  );
  return chunksOf(text, size, id).map(({ text, line, under }, index, { length }) => ({
    id: `${id}#${index + 1}`,
    text,
    heading: [...new Set([`${name ?? ""}`.slice(0, 200), ...under])].filter(Boolean).join(" > ") || undefined,
    metadata: { ...metadata, document: id, line },
    origin: [id, digest, length],
  }));
}
