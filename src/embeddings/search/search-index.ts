import { checkCounts, invalidArgument, VictorError } from "../../core/errors.js";
import { isPlainObject, type JsonObject, toJson } from "../../core/json.js";
import { checkOptions } from "../../core/options.js";
import type { Embedder, EmbedOptions, Reranker } from "../../core/ports/embedder.js";
import type { Records, Store } from "../../core/ports/store.js";
import { entryIdOf, IndexLog, type Item, passageId } from "../../core/records/index-log.js";
import { type Embedded, takeArrivals } from "./arrivals.js";
import { Contents } from "./contents.js";
import { bytesOf, encodeInto, MAX_DIMENSIONS } from "./encoding.js";
import { compileFilter, type Filter } from "./filter.js";
import { codesIn, finderOf } from "./keywords/words.js";
import type { Scored } from "./nearest.js";
import { fullTextOf, passagesOf } from "./passages.js";
import { byBoth, byMeaning, byWords } from "./ranking.js";
import {
  type NewEntry,
  type SyncDocument,
  type SyncOptions,
  type SyncReport,
  syncDocuments,
} from "./sync.js";
import { isPassage } from "./table.js";

const MODES = ["vector", "keyword", "hybrid"] as const;
/** How many of the best entries a reranker reads, at least. */
const RERANK_DEPTH = 20;
const NO_METADATA = /* @__PURE__ */ Object.freeze({});
/** Gives every text the same least vector, so that an index of words is stored like any other. */
const NO_MEANING: Embedder = {
  id: "none",
  local: true,
  embed: async (texts) => texts.map(() => Float32Array.of(1)),
};

/** Says how `openIndex()` turns text into vectors, and where it keeps the index. */
export interface IndexOptions {
  /** The length of the vectors. It is needed only for a new index that has no embedder. */
  dimensions?: number;
  /**
   * Makes the vectors, so that entries and queries can be plain text. With "none", text is found by its words
   * only.
   */
  embedder?: Embedder | "none";
  /** Where the index is saved. The default keeps it in memory only. */
  store?: Store;
  /** Tells the indexes of one store apart. The default is "default". */
  name?: string;
  /**
   * Keeps each vector as 32-bit floats and scores every entry, so a search never misses a near one. That
   * takes four times the memory and much more time. The default is false.
   */
  exact?: boolean;
}

/** One item to add to a search index. It needs a `text`, a `vector` or both. */
export interface IndexEntry<Metadata = JsonObject> {
  /** Names the entry. Adding another with the same id replaces it. */
  id: string;
  /**
   * The entry's embedding, which need not be normalised but must not be all zeros. Without it, `text` is
   * embedded.
   */
  vector?: ArrayLike<number>;
  /** The text, which keyword search looks through and hits return. */
  text?: string;
  /** JSON that filters can test, and that hits return. */
  metadata?: Metadata;
}

/** What to look for with `index.search()`. Give a `text`, a `vector` or both. */
export interface SearchQuery<Metadata = JsonObject> {
  /** The embedding to find neighbours of. Without it, `text` is embedded if the mode needs a vector. */
  vector?: ArrayLike<number>;
  text?: string;
  /** The most hits to return. The default is 10. */
  k?: number;
  /** Looks only among the entries whose metadata passes this. */
  filter?: Filter<Metadata>;
  /**
   * Searches by meaning (`vector`), by words (`keyword`) or by both (`hybrid`). The default is `vector`, or
   * `keyword` for text with no embedder.
   */
  mode?: (typeof MODES)[number];
  /** Reads `text` with each of the best 20 entries, or twice `k` if that is more, and puts them in its own order. */
  rerank?: Reranker;
  signal?: AbortSignal;
}

/** One entry that a search found, with how well it matches. */
export interface Hit<Metadata = JsonObject> {
  id: string;
  /** Higher is better. The cosine in `vector` mode, BM25 in `keyword` mode, and from 0 to 1 in `hybrid` or after a reranker. */
  score: number;
  text?: string;
  /** Of a document's chunk: the title and the headings that it lies under, joined by " > ". */
  heading?: string;
  metadata?: Metadata;
}

/** Where an index is stored. */
interface Home {
  name: string;
  records?: Records;
  /** Set if its store holds only some of the application's threads. */
  shared?: Records;
}

/**
 * A collection of texts or vectors that can be searched by meaning, by words or by both. `openIndex()` opens
 * one.
 */
export class SearchIndex<Metadata = JsonObject> {
  readonly #contents: Contents;
  readonly #embedder: Embedder | undefined;

  /** @internal */
  readonly home: Home;

  /** @internal */
  constructor(contents: Contents, embedder: Embedder | undefined, home: Home) {
    this.#contents = contents;
    this.#embedder = embedder;
    this.home = home;
  }

  /** @internal Another index with this one's embedder. It is read from `records` when it is first used. */
  sibling(records: Records, name: string): SearchIndex<Metadata> {
    const contents = new Contents({ embedder: this.#embedder?.id }, new IndexLog(records, name));
    return new SearchIndex(contents, this.#embedder, { name, records });
  }

  /** Whether text that it is given stays on this machine, as far as its embedder goes. */
  get local(): boolean {
    return !this.#embedder || !!this.#embedder.local;
  }

  /** How many entries the index had when it was last used. Another process may have changed it since. */
  get size(): number {
    const { table } = this.#contents;
    return table ? table.rowOf.size - table.passages : 0;
  }

  /** Adds entries, or replaces those of the same id. If one is refused, nothing changes. */
  async add(
    entries: readonly IndexEntry<Metadata>[],
    { signal }: { signal?: AbortSignal } = {},
  ): Promise<void> {
    if (!Array.isArray(entries)) throw invalidArgument("add takes a list of entries.");
    const checked = entries.map((entry, index) => ({ item: itemOf(entry, index), vector: entry.vector }));
    if (!checked.length) return;
    await this.#write(checked, [], signal);
    await this.#contents.log?.arrivals.discard(entries.map(({ id }) => id));
  }

  /** Removes entries, and leaves none of their text in the store. Ids that it does not have are ignored. */
  async remove(ids: readonly string[]): Promise<void> {
    if (!Array.isArray(ids)) throw invalidArgument("remove takes a list of ids.");
    await this.#contents.log?.arrivals.discard(ids);
    await this.#contents.refresh();
    const present = ids.filter((id) => this.#contents.table?.rowOf.has(id));
    await (present.length ? this.#write([], present) : this.#contents.scrub());
  }

  /** The entries that pass the filter, in no fixed order and without their vectors. */
  async list(filter: Filter<Metadata> = {}): Promise<Omit<Hit<Metadata>, "score">[]> {
    const passes = compileFilter(filter as Filter);
    await this.refresh();
    const items = this.#contents.table?.items ?? [];
    return items.flatMap((item) =>
      item && !isPassage(item) && passes(item.metadata ?? NO_METADATA, item.id) ? this.#shown(item) : [],
    );
  }

  /** The best `k` entries that pass the filter, the best first. */
  async search(query: SearchQuery<Metadata>): Promise<Hit<Metadata>[]> {
    checkOptions("search()", query, ["vector", "text", "k", "filter", "mode", "rerank", "signal"], {
      where: 'Did you mean "filter"?',
    });
    const { text, k = 10, filter, rerank, signal } = query;
    const hasMeaning = this.#embedder !== NO_MEANING;
    const { mode = query.vector || (this.#embedder && hasMeaning) ? "vector" : "keyword" } = query;
    checkCounts(0, { k });
    if (!MODES.includes(mode)) throw invalidArgument(`mode is one of ${MODES.join(", ")}, not "${mode}".`);
    if (mode !== "keyword" && !hasMeaning) throw invalidArgument(`A ${mode} search needs an embedder.`);
    if (typeof text !== "string" && !(query.vector && mode === "vector"))
      throw invalidArgument(`A ${mode} search needs \`text\`${mode === "vector" ? " or `vector`" : ""}.`);
    if (rerank !== undefined && !(typeof rerank?.score === "function" && typeof text === "string"))
      throw invalidArgument("`rerank` takes a reranker, such as onnxReranker(), and needs `text`.");
    const passes = filter === undefined ? undefined : compileFilter(filter as Filter);
    if (!query.vector && !text?.trim()) return [];
    const [vector] =
      mode === "keyword" || query.vector
        ? [query.vector]
        : await this.#embed([text as string], "the query", { signal, purpose: "query" });

    await this.refresh({ signal });
    const { table } = this.#contents;
    if (!table || !k) return [];
    const itemAt = (row: number) => table.items[row] as Item;
    const accepts = passes && ((row: number) => passes(itemAt(row).metadata ?? NO_METADATA, itemAt(row).id));
    const wanted = { k: rerank ? Math.max(2 * k, RERANK_DEPTH) : k, accepts };
    let found: Scored[];
    if (mode === "keyword") found = byWords(table, text as string, wanted);
    else if (mode === "vector") found = byMeaning(table, vector as ArrayLike<number>, wanted);
    else found = byBoth(table, vector as ArrayLike<number>, text as string, wanted);

    const hits = found.map(({ row, score }) => Object.assign(this.#shown(itemAt(row)), { score }));
    return rerank ? (await reranked(hits, text as string, rerank, signal)).slice(0, k) : hits;
  }

  /**
   * Brings the index up to date with these documents, which it splits into chunks. It embeds only those that
   * changed, removes those that are no longer given, and leaves the entries that `add` made.
   */
  async sync(
    documents: Iterable<SyncDocument<Metadata>> | AsyncIterable<SyncDocument<Metadata>>,
    options: SyncOptions = {},
  ): Promise<SyncReport> {
    checkOptions("sync()", options, ["onProgress", "signal", "keepOthers", "chunkSize"]);
    await this.refresh(options);
    return syncDocuments(documents as Iterable<SyncDocument>, options, {
      items: (this.#contents.table?.items ?? []).filter((item) => !isPassage(item)),
      vectorsOf: (item) => this.#contents.table?.copyOf(this.#contents.table.idsOf(item)).values,
      write: (entries, removed) => this.#write(entries, removed, options.signal),
    });
  }

  /** @internal Takes in what other processes have written, and what has arrived from other devices. */
  async refresh({
    signal,
    mayEmbed = true,
  }: {
    signal?: AbortSignal;
    mayEmbed?: boolean;
  } = {}): Promise<void> {
    const embedder = this.#embedder;
    const embed =
      mayEmbed && embedder
        ? (items: Item[]) =>
            this.#batchOf(
              items.map((item) => ({ item })),
              signal,
            )
        : undefined;
    await this.#contents.refresh();
    await takeArrivals(this.#contents, embed);
  }

  async #write(entries: readonly NewEntry[], removed: string[], signal?: AbortSignal): Promise<void> {
    const { shape, ...batch } = await this.#batchOf(entries, signal);
    await this.#contents.write({ ...batch, removed }, shape);
  }

  async #batchOf(entries: readonly NewEntry[], signal?: AbortSignal): Promise<Embedded> {
    const texts = entries.map(({ item, vector, stored }) =>
      vector || stored ? [] : passagesOf(item, this.#embedder?.maxTokens),
    );
    const what = `"${entries[texts.findIndex((own) => own.length)]?.item.id}"`;
    const made = await this.#embed(texts.flat(), what, { signal });
    const shape = this.#contents.shapeFor((entries[0]?.vector ?? made[0])?.length ?? 0);
    checkDimensions(shape.dimensions);

    const [items, size]: [Item[], number] = [[], bytesOf(shape)];
    const counts = entries.map(({ stored }, index) =>
      stored ? stored.length / size : texts[index]?.length || 1,
    );
    const values = new Uint8Array(size * counts.reduce((sum, count) => sum + count, 0));
    let next = 0;
    for (const [index, { item, vector, stored }] of entries.entries()) {
      const passages = (counts[index] as number) - 1;
      const at = items.length * size;
      // An entry comes after its passages, so that one which is stored has them all.
      for (let number = 1; number <= passages; number++) items.push({ id: passageId(item.id, number) });
      items.push(passages ? { ...item, passages } : item);
      if (stored) values.set(stored, at);
      else if (vector) encodeInto(values, at, vector, shape, item.id);
      else {
        for (let number = 0; number <= passages; number++)
          encodeInto(
            values,
            at + size * (number ? number - 1 : passages),
            made[next++] as Float32Array,
            shape,
            item.id,
          );
      }
    }
    signal?.throwIfAborted();
    return { items, values, shape };
  }

  async #embed(texts: string[], what: string, options: EmbedOptions): Promise<Float32Array[]> {
    if (!texts.length) return [];
    if (!this.#embedder)
      throw invalidArgument(`There is no vector for ${what}. Give one, or open the index with an embedder.`);
    const vectors = await this.#embedder.embed(texts, options);
    if (vectors?.length === texts.length) return vectors;
    throw new VictorError(
      "embedder_failed",
      `${this.#embedder.id} gave ${vectors?.length} vectors for ${texts.length} texts.`,
    );
  }

  #shown({ id, text, heading, metadata }: Item): Omit<Hit<Metadata>, "score"> {
    return { id, text, ...(heading && { heading }), metadata: metadata as Metadata };
  }
}

function itemOf(entry: IndexEntry<unknown>, index: number): Item {
  const { id, vector, text, metadata } = entry ?? {};
  if (typeof id !== "string" || !id || entryIdOf(id) !== id)
    throw invalidArgument(`Entry ${index + 1} needs an id that is text.`);
  if (typeof text !== "string" && (text !== undefined || !vector))
    throw invalidArgument(`"${id}" needs a vector or a text that is a string.`);
  checkOptions(`The entry "${id}"`, entry, ["id", "vector", "text", "metadata"]);
  if (metadata === undefined) return { id, text };
  if (!isPlainObject(metadata)) throw invalidArgument(`The metadata of "${id}" must be an object.`);
  return { id, text, metadata: toJson(metadata, `The metadata of "${id}"`) as JsonObject };
}

async function reranked<Metadata>(
  hits: Hit<Metadata>[],
  query: string,
  reranker: Reranker,
  signal?: AbortSignal,
) {
  const scores = hits.length
    ? await reranker.score(
        query,
        hits.map((hit) => fullTextOf(hit as Item)),
        { signal },
      )
    : [];
  if (scores?.length !== hits.length || !scores.every(Number.isFinite))
    throw new VictorError(
      "embedder_failed",
      `The reranker did not give a number for each of ${hits.length} texts.`,
    );
  // To a reranker, INV-2014 reads much like INV-2041.
  const finders = codesIn(query).map(finderOf);
  return hits
    .map((hit, index) => ({
      hit: { ...hit, score: scores[index] as number },
      codes: finders.filter((hasCode) => hasCode(fullTextOf(hit as Item))).length,
    }))
    .sort((a, b) => b.codes - a.codes || b.hit.score - a.hit.score)
    .map(({ hit }) => hit);
}

function checkDimensions(dimensions: number | undefined): void {
  checkCounts(1, { dimensions });
  if (Number(dimensions) > MAX_DIMENSIONS)
    throw invalidArgument(`An index has at most ${MAX_DIMENSIONS} dimensions, not ${dimensions}.`);
}

/**
 * Opens a search index, or starts a new one. A stored index is read into memory whole.
 *
 * @example
 * ```ts
 * import { onnxEmbedder, openIndex } from "victor-edge/embeddings";
 *
 * const index = await openIndex({ embedder: onnxEmbedder() });
 * await index.add([{ id: "ferry", text: "The ferry leaves at nine." }]);
 * const hits = await index.search({ text: "When is the boat?", k: 3 });
 * ```
 */
export async function openIndex<Metadata = JsonObject>(
  options: IndexOptions,
): Promise<SearchIndex<Metadata>> {
  checkOptions("openIndex()", options, ["dimensions", "embedder", "store", "name", "exact"]);
  const { dimensions, store, name = "default", exact } = options ?? {};
  const embedder = options?.embedder === "none" ? NO_MEANING : options?.embedder;
  checkDimensions(dimensions);
  if (embedder && !(embedder.id && embedder.embed))
    throw invalidArgument("`embedder` needs an id and an embed function, as onnxEmbedder() has.");
  if (store && !store.records) throw invalidArgument("`store` is not a store. Did you await openStore()?");
  const contents = new Contents(
    { dimensions, embedder: embedder?.id, exact },
    store && new IndexLog(store.records, name),
  );
  const index = new SearchIndex<Metadata>(contents, embedder, {
    name,
    records: store?.records,
    shared: store?.shared,
  });
  await index.refresh({ mayEmbed: false });
  if (!contents.table && !embedder) throw invalidArgument("A new index needs `dimensions` or an `embedder`.");
  return index;
}

/** Removes a stored index for good. Whoever has it open must open it again. */
export async function deleteIndex(options: { store: Store; name?: string }): Promise<void> {
  checkOptions("deleteIndex()", options, ["store", "name"]);
  return new IndexLog(options.store.records, options.name ?? "default").delete();
}
