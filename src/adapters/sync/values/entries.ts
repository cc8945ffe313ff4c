// The entries of indexes, which memories are too. Those that arrive wait beside the index until it is next used.
import { toBase64 } from "@exodus/bytes/base64.js";
import { concatBytes } from "@noble/hashes/utils.js";
import { invalidArgument } from "../../../core/errors.js";
import { getOrCreate } from "../../../core/get-or-create.js";
import type { Json } from "../../../core/json.js";
import type { Records } from "../../../core/ports/store.js";
import type { Arrival } from "../../../core/records/arrivals.js";
import {
  entryIdOf,
  INDEXES,
  IndexLog,
  type Item,
  passageId,
  type Stamp,
} from "../../../core/records/index-log.js";
import { noteOwnersCopy } from "../../../core/records/owners.js";
import type { Local } from "../kind.js";
import { ENTRY, storedIndexKeeper } from "../sources.js";
import type { Content, Place } from "./values.js";

/** `folderIndex()` ends its names with a digest. Such an index is a cache of a folder on this device. */
const OF_A_FOLDER = / [\w+/]{24}$/;

/** One index as its log and its arrivals have it. */
class View {
  readonly rows = new Map<string, { item: Item; vector: Uint8Array }>();
  /** The ids that a sync has removed, which leave the log together. */
  readonly removed = new Set<string>();
  stamp: Stamp | undefined;

  readonly log: IndexLog;
  /** Removing reads the news too, so it has a reader of its own. */
  readonly remover: IndexLog;

  constructor(records: Records, name: string) {
    [this.log, this.remover] = [new IndexLog(records, name), new IndexLog(records, name)];
  }

  async catchUp(): Promise<void> {
    this.stamp ??= await this.log.stamp();
    for await (const { items, values, removed, restarts } of this.log.news()) {
      if (restarts) this.rows.clear();
      const size = values.length / items.length;
      for (const [index, item] of items.entries())
        this.rows.set(item.id, { item, vector: values.subarray(index * size, (index + 1) * size) });
      for (const id of removed) this.rows.delete(id);
    }
  }

  stored(id: string): Arrival | undefined {
    const { item } = this.rows.get(id) ?? {};
    if (!item || this.removed.has(id)) return undefined;
    const ids = [...Array.from({ length: item.passages ?? 0 }, (_, index) => passageId(id, index + 1)), id];
    const vectors = ids.flatMap((own) => this.rows.get(own)?.vector ?? []);
    const { embedder, dimensions, exact } = this.stamp as Stamp;
    return { item, stamp: { embedder, dimensions, exact }, values: toBase64(concatBytes(...vectors)) };
  }
}

/** Vectors are part of the value only if there is no text to make them from. */
function contentOf({ item: { passages, ...item }, ...made }: Arrival): Content {
  const [value, extra] =
    item.text === undefined ? [{ item, ...made }, {}] : [{ item }, { passages, ...made }];
  // All the chunks of one version of a document win together.
  return { value, extra, rank: item.origin?.[1] } as unknown as Content;
}

function arrivalOf(id: string, { value, extra }: Content): Arrival {
  const { item, passages, ...made } = { ...(extra as object), ...(value as object) } as Arrival &
    Pick<Item, "passages">;
  return { ...made, item: { ...item, id, passages } };
}

export function entryPlace({ store, catalog, sources }: Local): Place {
  const { records } = store;
  const views = new Map<string, View>();
  const viewOf = (name: string) => getOrCreate(views, name, () => new View(records, name));
  const hintOf = (name: string) => `index:${name}`;
  /** During the scan of an index: its arrivals, so that reading an entry costs no query. */
  let scan: { name: string; arrivals: Map<string, Arrival>; hint?: Json } | undefined;

  return {
    kind: ENTRY,
    spaceOf: (namespace) =>
      namespace.startsWith(INDEXES) && !OF_A_FOLDER.test(namespace)
        ? namespace.slice(INDEXES.length)
        : undefined,

    check(_, id) {
      if (!id || entryIdOf(id) !== id) throw invalidArgument(`"${id}" is not the id of an entry.`);
    },

    async list(name) {
      const view = viewOf(name);
      const arrivals = new Map<string, Arrival>();
      // Before the log, since an arrival is written there before it is removed.
      for await (const page of view.log.arrivals.pages())
        for (const own of page) arrivals.set(own.item.id, own);
      const [last, digest] = (catalog.hints[hintOf(name)] ?? []) as [number?, string?];
      if (!arrivals.size && last !== undefined && digest === (await view.log.digestFrom(last)))
        return undefined;

      await view.catchUp();
      const { last: read } = view.log;
      const hint = [read, await view.log.digestFrom(read)];
      await view.catchUp();
      scan = { name, arrivals, hint: arrivals.size || view.log.last !== read ? undefined : hint };
      const ids = [...view.rows.keys(), ...arrivals.keys()].filter((id) => entryIdOf(id) === id);
      return new Map(ids.map((id) => [id, undefined]));
    },

    async scanned(name) {
      catalog.hints[hintOf(name)] = scan?.hint;
      scan = undefined;
    },

    async read(name, id) {
      const view = viewOf(name);
      const arrival = scan?.name === name ? scan.arrivals.get(id) : await view.log.arrivals.get(id);
      if (!arrival && !scan) await view.catchUp();
      const found = view.removed.has(id) ? undefined : (arrival ?? view.stored(id));
      return found && contentOf(found);
    },

    async write(name, id, _, next) {
      const view = viewOf(name);
      catalog.hints[hintOf(name)] = undefined;
      if (!next) {
        view.removed.add(id);
        return "done";
      }
      view.removed.delete(id);
      const arrival = arrivalOf(id, next);
      const { memoryOf, byProgram } = arrival.item.metadata ?? {};
      await sources.noteEntry(name, id, next.sources);
      if (byProgram && typeof memoryOf === "string")
        await noteOwnersCopy(records, memoryOf, storedIndexKeeper(store, name), id);
      await view.log.arrivals.put(arrival);
      return "done";
    },

    copyOf(id, tag, loser, winner) {
      const [lost, won] = [arrivalOf(id, loser).item, winner && arrivalOf(id, winner).item];
      // A chunk is made again from its document.
      return lost.origin || (lost.text !== undefined && lost.text === won?.text)
        ? undefined
        : `${id} (conflict ${tag})`;
    },

    async finish() {
      for (const { removed, remover } of views.values()) {
        if (removed.size) await remover.removeUnopened([...removed]);
        removed.clear();
      }
    },
  };
}
