import type { Batch, Item, Shape } from "../../core/records/index-log.js";
import { bytesOf } from "./encoding.js";
import { Keywords } from "./keywords.js";
import { Vectors } from "./vectors.js";

/** An index's contents in memory. An item, its vector and its words share a row. */
export class Table {
  readonly vectors: Vectors;
  readonly items: (Item | undefined)[] = [];
  readonly rowOf = new Map<string, number>();
  readonly #freeRows: number[] = [];
  #keywords: Keywords | undefined;

  constructor(readonly shape: Shape) {
    this.vectors = new Vectors(shape);
  }

  /** Built when first asked for, since many indexes are never searched by word. */
  get keywords(): Keywords {
    if (!this.#keywords) {
      this.#keywords = new Keywords();
      for (const [row, item] of this.items.entries()) this.#keywords.add(row, item?.text);
    }
    return this.#keywords;
  }

  /** Throws if the items will not fit. After this, applying them cannot fail. */
  reserve(items: readonly Item[]): void {
    const added = items.reduce((count, { id }) => count + Number(!this.rowOf.has(id)), 0);
    this.vectors.reserve(Math.max(this.rowOf.size + added, 1));
  }

  apply({ items, values, removed }: Batch): void {
    const size = bytesOf(this.shape);
    this.reserve(items);
    for (const [index, item] of items.entries()) {
      const row = this.rowOf.get(item.id) ?? this.#freeRows.pop() ?? this.items.length;
      this.rowOf.set(item.id, row);
      this.vectors.set(row, values.subarray(index * size, (index + 1) * size));
      this.#place(row, item);
    }
    for (const id of removed) {
      const row = this.rowOf.get(id);
      if (row === undefined) continue;
      this.rowOf.delete(id);
      this.vectors.mark(row, false);
      this.#place(row, undefined);
      this.#freeRows.push(row);
    }
  }

  /** A batch that would put these ids in as they are now. Those that are gone are left out. */
  copyOf(ids: readonly string[]): Batch {
    const size = bytesOf(this.shape);
    const rows = ids.flatMap((id) => this.rowOf.get(id) ?? []);
    const values = new Uint8Array(rows.length * size);
    for (const [index, row] of rows.entries()) values.set(this.vectors.get(row), index * size);
    return { items: rows.map((row) => this.items[row] as Item), values, removed: [] };
  }

  #place(row: number, item: Item | undefined): void {
    this.#keywords?.remove(row, this.items[row]?.text);
    this.#keywords?.add(row, item?.text);
    this.items[row] = item;
  }
}
