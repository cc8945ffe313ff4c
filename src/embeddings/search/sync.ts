import { digestOf } from "../../core/digest.js";
import { checkCounts, invalidArgument } from "../../core/errors.js";
import { getOrCreate } from "../../core/get-or-create.js";
import type { JsonObject } from "../../core/json.js";
import type { Item } from "../../core/records/index-log.js";
import { chunksOf } from "./chunks.js";

/** Enough for the embedder to find texts of like length, and little enough to lose in an abort. */
const CHUNKS_A_WRITE = 64;

export interface SyncDocument<Metadata = JsonObject> {
  id: string;
  text: string;
  /** Each of its chunks gets this, with `document`, its id, and `line`, where the chunk begins. */
  metadata?: Omit<Metadata, "document" | "line">;
}

export interface SyncReport {
  /** Counts of documents. */
  added: number;
  updated: number;
  unchanged: number;
  removed: number;
  /** How many chunks were embedded. */
  chunks: number;
}

export interface SyncOptions {
  /** `done` counts documents, and moves within a long one. `total` is known for a list. */
  onProgress?(progress: { done: number; total?: number; chunks: number }): void;
  /** Rejects with its reason. What was stored stays, and the next `sync` goes on from there. */
  signal?: AbortSignal;
  /** Leaves alone the documents of earlier calls that are not among these. By default they are removed. */
  keepOthers?: boolean;
  /** In characters. The default, 800, fits a model that reads 256 tokens. */
  chunkSize?: number;
}

/** Makes the chunks among `items` those of `documents`. `write` embeds and stores some, and then removes others. */
export async function syncDocuments(
  items: readonly (Item | undefined)[],
  documents: Iterable<SyncDocument> | AsyncIterable<SyncDocument>,
  { onProgress, signal, keepOthers, chunkSize = 800 }: SyncOptions,
  write: (items: Item[], removed: string[]) => Promise<void>,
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
  let waiting: { items: Item[]; removed: string[] } = { items: [], removed: [] };
  const flush = async (done: number) => {
    signal?.throwIfAborted();
    if (waiting.items.length || waiting.removed.length) await write(waiting.items, waiting.removed);
    report.chunks += waiting.items.length;
    waiting = { items: [], removed: [] };
    onProgress?.({ done, total, chunks: report.chunks });
  };

  for await (const document of documents) {
    const { id, text } = document ?? {};
    if (typeof id !== "string" || !id || typeof text !== "string")
      throw invalidArgument(`Document ${seen.size + 1} needs an id and a text.`);
    if (seen.has(id)) throw invalidArgument(`Two documents have the id "${id}".`);
    const digest = await digestOf([text, document.metadata, chunkSize]);
    const old = stored.get(id) ?? [];
    const current = new Set(old.flatMap((item) => (item.origin?.[1] === digest ? item.id : [])));
    const isWhole = old.length
      ? current.size === old.length && old[0]?.origin?.[2] === old.length
      : !text.trim();
    report[isWhole ? "unchanged" : old.length ? "updated" : "added"]++;

    const chunks = isWhole ? [] : itemsOf(document, digest, chunkSize);
    const clash = chunks.find((chunk) => addedIds.has(chunk.id));
    if (clash) throw invalidArgument(`A chunk of "${id}" would replace the entry "${clash.id}". Rename one.`);
    for (const [index, chunk] of chunks.entries()) {
      // An abort may have left some of a long document's chunks.
      if (!current.has(chunk.id) && waiting.items.push(chunk) >= CHUNKS_A_WRITE)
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

function itemsOf({ id, text, metadata }: SyncDocument, digest: string, size: number): Item[] {
  return chunksOf(text, size).map(({ text, line }, index, { length }) => ({
    id: `${id}#${index + 1}`,
    text,
    metadata: { ...metadata, document: id, line },
    origin: [id, digest, length],
  }));
}
