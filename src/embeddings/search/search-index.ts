import { checkCounts, invalidArgument, VictorError } from "../../core/errors.js";
import { isPlainObject, type JsonObject, toJson } from "../../core/json.js";
import { checkOptions } from "../../core/options.js";
import type { Embedder, EmbedOptions } from "../../core/ports/embedder.js";
import type { Records, Store } from "../../core/ports/store.js";
import { IndexLog, type Item } from "../../core/records/index-log.js";
import { Contents } from "./contents.js";
import { encode, MAX_DIMENSIONS } from "./encoding.js";
import { compileFilter, type Filter } from "./filter.js";
import { nearest, type Scored } from "./nearest.js";
import { type SyncDocument, type SyncOptions, type SyncReport, syncDocuments } from "./sync.js";

const MODES = ["vector", "keyword", "hybrid"] as const;
/** Reciprocal rank fusion: how far down each ranking is read, and how little its first places stand out. */
const FUSION = { depth: 50, damping: 60 };
const NO_METADATA = /* @__PURE__ */ Object.freeze({});
/** Gives every text the same least vector, so that an index of words is stored like any other. */
const NO_MEANING: Embedder = {
  id: "none",
  local: true,
  embed: async (texts) => texts.map(() => Float32Array.of(1)),
};

export interface IndexOptions {
  /** Needed only with neither an embedder nor a stored index. */
  dimensions?: number;
  /** Lets entries and queries be text alone. With "none" they are, and are found by their words only. */
  embedder?: Embedder | "none";
  /** The default keeps the index in memory only. */
  store?: Store;
  /** Tells the indexes of one store apart. The default is "default". */
  name?: string;
  /** Keeps 32-bit floats and scores every entry: no miss, at four times the memory and much more time. */
  exact?: boolean;
}

export interface IndexEntry<Metadata = JsonObject> {
  id: string;
  /** Of any length but zero. Without it, `text` is embedded. */
  vector?: ArrayLike<number>;
  text?: string;
  metadata?: Metadata;
}

export interface SearchQuery<Metadata = JsonObject> {
  vector?: ArrayLike<number>;
  text?: string;
  /** The default is 10. */
  k?: number;
  filter?: Filter<Metadata>;
  /** The default is `vector`, or `keyword` for text with no embedder. */
  mode?: (typeof MODES)[number];
  signal?: AbortSignal;
}

export interface Hit<Metadata = JsonObject> {
  id: string;
  /** Higher is better. The cosine in `vector` mode, BM25 in `keyword` mode, and from 0 to 1 by rank in `hybrid`. */
  score: number;
  text?: string;
  metadata?: Metadata;
}

/** Where an index is stored. */
interface Home {
  name: string;
  records?: Records;
  /** Set if its store holds only some of the application's threads. */
  shared?: Records;
}

/** Entries that are found by meaning, by their words, or both. */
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

  /** How many entries it had at the last call. */
  get size(): number {
    return this.#contents.table?.rowOf.size ?? 0;
  }

  /** Adds entries, or replaces those of the same id. If one is refused, nothing changes. */
  async add(
    entries: readonly IndexEntry<Metadata>[],
    { signal }: { signal?: AbortSignal } = {},
  ): Promise<void> {
    if (!Array.isArray(entries)) throw invalidArgument("add takes a list of entries.");
    const items = entries.map(itemOf);
    if (items.length)
      await this.#write(
        items,
        entries.map(({ vector }) => vector),
        [],
        signal,
      );
  }

  /** Leaves none of their text in the store. Ids that it does not have are passed over. */
  async remove(ids: readonly string[]): Promise<void> {
    if (!Array.isArray(ids)) throw invalidArgument("remove takes a list of ids.");
    await this.#contents.refresh();
    const present = ids.filter((id) => this.#contents.table?.rowOf.has(id));
    await (present.length ? this.#write([], [], present) : this.#contents.scrub());
  }

  /** The entries that pass the filter, in no fixed order and without their vectors. */
  async list(filter: Filter<Metadata> = {}): Promise<Omit<Hit<Metadata>, "score">[]> {
    const passes = compileFilter(filter as Filter);
    await this.#contents.refresh();
    const items = this.#contents.table?.items ?? [];
    return items.flatMap((item) =>
      item && passes(item.metadata ?? NO_METADATA, item.id) ? this.#shown(item) : [],
    );
  }

  /** The best `k` entries that pass the filter, the best first. */
  async search(query: SearchQuery<Metadata>): Promise<Hit<Metadata>[]> {
    checkOptions("search()", query, ["vector", "text", "k", "filter", "mode", "signal"], {
      where: 'Did you mean "filter"?',
    });
    const { text, k = 10, filter, signal } = query;
    const hasMeaning = this.#embedder !== NO_MEANING;
    const { mode = query.vector || (this.#embedder && hasMeaning) ? "vector" : "keyword" } = query;
    checkCounts(0, { k });
    if (!MODES.includes(mode)) throw invalidArgument(`mode is one of ${MODES.join(", ")}, not "${mode}".`);
    if (mode !== "keyword" && !hasMeaning) throw invalidArgument(`A ${mode} search needs an embedder.`);
    if (typeof text !== "string" && !(query.vector && mode === "vector"))
      throw invalidArgument(`A ${mode} search needs \`text\`${mode === "vector" ? " or `vector`" : ""}.`);
    const passes = filter === undefined ? undefined : compileFilter(filter as Filter);
    const [vector] =
      mode === "keyword" || query.vector
        ? [query.vector]
        : await this.#embed([text as string], "the query", { signal, purpose: "query" });

    await this.#contents.refresh();
    const { table } = this.#contents;
    if (!table || !k) return [];
    const itemAt = (row: number) => table.items[row] as Item;
    const accepts = passes && ((row: number) => passes(itemAt(row).metadata ?? NO_METADATA, itemAt(row).id));
    const byVector = (count: number) => nearest(table.vectors, vector as ArrayLike<number>, count, accepts);
    const byWords = (count: number) => table.keywords.search(text as string, count, accepts);
    const depth = Math.max(2 * k, FUSION.depth);
    const found =
      mode === "hybrid"
        ? fuse([byVector(depth), byWords(depth)]).slice(0, k)
        : mode === "vector"
          ? byVector(k)
          : byWords(k);
    return found.map(({ row, score }) => Object.assign(this.#shown(itemAt(row)), { score }));
  }

  /** Makes the index hold these documents, in chunks. It embeds only those that changed, and leaves what `add` added. */
  async sync(
    documents: Iterable<SyncDocument<Metadata>> | AsyncIterable<SyncDocument<Metadata>>,
    options: SyncOptions = {},
  ): Promise<SyncReport> {
    checkOptions("sync()", options, ["onProgress", "signal", "keepOthers", "chunkSize"]);
    await this.#contents.refresh();
    return syncDocuments(
      this.#contents.table?.items ?? [],
      documents as Iterable<SyncDocument>,
      options,
      (items, removed) =>
        this.#write(
          items.map((item) => toJson(item, item.id)),
          [],
          removed,
          options.signal,
        ),
    );
  }

  async #write(
    items: Item[],
    given: (ArrayLike<number> | undefined)[],
    removed: string[],
    signal?: AbortSignal,
  ): Promise<void> {
    const lacking = items.filter((_, index) => !given[index]);
    const made = await this.#embed(
      lacking.map(({ text }) => text as string),
      `"${lacking[0]?.id}"`,
      { signal },
    );
    let next = 0;
    const entries = items.map(({ id }, index) => ({
      id,
      vector: given[index] ?? (made[next++] as Float32Array),
    }));
    const shape = this.#contents.shapeFor(entries[0]?.vector.length ?? 0);
    checkDimensions(shape.dimensions);
    const values = encode(entries, shape);
    signal?.throwIfAborted();
    await this.#contents.write({ items, values, removed }, shape);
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

  #shown({ id, text, metadata }: Item): Omit<Hit<Metadata>, "score"> {
    return { id, text, metadata: metadata as Metadata };
  }
}

function itemOf(entry: IndexEntry<unknown>, index: number): Item {
  const { id, vector, text, metadata } = entry ?? {};
  if (typeof id !== "string" || !id) throw invalidArgument(`Entry ${index + 1} needs an id that is text.`);
  if (typeof text !== "string" && (text !== undefined || !vector))
    throw invalidArgument(`"${id}" needs a vector or a text that is a string.`);
  if (metadata === undefined) return { id, text };
  if (!isPlainObject(metadata)) throw invalidArgument(`The metadata of "${id}" must be an object.`);
  return { id, text, metadata: toJson(metadata, `The metadata of "${id}"`) as JsonObject };
}

function fuse(rankings: Scored[][]): Scored[] {
  const scores = new Map<number, number>();
  for (const ranking of rankings) {
    for (const [rank, { row }] of ranking.entries()) {
      scores.set(row, (scores.get(row) ?? 0) + FUSION.damping / (FUSION.damping + rank) / rankings.length);
    }
  }
  return Array.from(scores, ([row, score]) => ({ row, score })).sort((a, b) => b.score - a.score);
}

function checkDimensions(dimensions: number | undefined): void {
  checkCounts(1, { dimensions });
  if (Number(dimensions) > MAX_DIMENSIONS)
    throw invalidArgument(`An index has at most ${MAX_DIMENSIONS} dimensions, not ${dimensions}.`);
}

/** Opens an index, and creates it with its first entry. A stored one is read into memory whole. */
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
  await contents.refresh();
  if (!contents.table && !embedder) throw invalidArgument("A new index needs `dimensions` or an `embedder`.");
  return new SearchIndex(contents, embedder, { name, records: store?.records, shared: store?.shared });
}

/** Removes a stored index for good. Whoever has it open must open it again. */
export async function deleteIndex(options: { store: Store; name?: string }): Promise<void> {
  checkOptions("deleteIndex()", options, ["store", "name"]);
  return new IndexLog(options.store.records, options.name ?? "default").delete();
}
