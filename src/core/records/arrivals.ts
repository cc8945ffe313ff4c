// Entries that a sync has brought for an index. A sync has no embedder, so they wait until the index is next used.
import { digestOf } from "../digest.js";
import { canonicalJson, type Json } from "../json.js";
import type { Records } from "../ports/store.js";
import type { Item, Stamp } from "./index-log.js";
import { noteNamespace } from "./namespaces.js";
import { pagesOf, removeRecords, SHORT_PAGE } from "./pages.js";

const ARRIVED = "arrived:";

/** An entry with the vectors of the device that made it. */
export interface Arrival {
  item: Item;
  stamp: Stamp;
  /** In base64: the vectors of its further passages, and then its own. */
  values: string;
}

const keyOf = async (id: string) => ARRIVED + (await digestOf(id));

export class Arrivals {
  constructor(
    private readonly records: Records,
    private readonly namespace: string,
  ) {}

  async *pages(): AsyncGenerator<Arrival[]> {
    for await (const page of pagesOf(this.records, this.namespace, ARRIVED, 2 * SHORT_PAGE))
      yield page.map(([, arrival]) => arrival as unknown as Arrival);
  }

  async get(id: string): Promise<Arrival | undefined> {
    return (await this.records.get(this.namespace, await keyOf(id))) as Arrival | undefined;
  }

  async put(arrival: Arrival): Promise<void> {
    await noteNamespace(this.records, this.namespace);
    await this.records.write(this.namespace, [[await keyOf(arrival.item.id), arrival as unknown as Json]]);
  }

  /** Removes one that the index has taken in, unless a later version has come meanwhile. */
  async settle(arrival: Arrival): Promise<void> {
    await this.records.update(this.namespace, await keyOf(arrival.item.id), (current) =>
      canonicalJson(current) === canonicalJson(arrival) ? undefined : current,
    );
  }

  /** Removes these entries, and returns the ids of those that were waiting. */
  async discard(ids: readonly string[]): Promise<string[]> {
    if (!(await this.records.list(this.namespace, { prefix: ARRIVED, limit: 1 })).length) return [];
    const found: string[] = [];
    for (const id of ids) if (await this.get(id)) found.push(id);
    await removeRecords(this.records, this.namespace, await Promise.all(found.map(keyOf)));
    if (found.length) await this.records.wipe?.("log");
    return found;
  }
}
