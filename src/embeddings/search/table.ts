import { type Batch, entryIdOf, type Item, passageId, type Shape } from "../../core/records/index-log.js";
import { bytesOf } from "./encoding.js";
import { Keywords } from "./keywords/keywords.js";
import { fullTextOf } from "./passages.js";
import { Vectors } from "./vectors.js";

/** An index's contents in memory. An item, its vector and its words share a row. A further passage of a long text has a row of its own. */
export class Table {
  readonly vectors: Vectors;
  readonly items: (Item | undefined)[] = [];
  readonly rowOf = new Map<string, number>();
  readonly #freeRows: number[] = [];
  #keywords: Keywords | undefined;
  /** How many rows are passages, and not entries. */
  passages = 0;

  constructor(readonly shape: Shape) {
    this.vectors = new Vectors(shape);
  }

  /** Built when first asked for, since many indexes are never searched by word. */
  get keywords(): Keywords {
    if (!this.#keywords) {
      this.#keywords = new Keywords((row) => fullTextOf(this.items[row] ?? { id: "" }));
      for (const row of this.rowOf.values()) this.#keywords.add(row);
    }
    return this.#keywords;
  }

  /** The row of the entry that a row belongs to. A write that was cut short can leave a passage with none. */
  entryRowOf(row: number): number | undefined {
    return this.passages ? this.rowOf.get(entryIdOf((this.items[row] as Item).id)) : row;
  }

  /** The ids of an entry's passages, and last its own. That is the order in which they are written. */
  idsOf({ id, passages = 0 }: Item): string[] {
    return [...Array.from({ length: passages }, (_, index) => passageId(id, index + 1)), id];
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
      this.#removePassages(item.id, item.passages);
    }
    for (const id of removed) {
      this.#remove(id);
      this.#removePassages(id);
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

  #remove(id: string): boolean {
    const row = this.rowOf.get(id);
    if (row === undefined) return false;
    this.rowOf.delete(id);
    this.vectors.mark(row, false);
    this.#place(row, undefined);
    this.#freeRows.push(row);
    return true;
  }

  #removePassages(id: string, kept = 0): void {
    for (let number = kept + 1; this.passages && this.#remove(passageId(id, number)); ) number++;
  }

  #place(row: number, item: Item | undefined): void {
    this.passages += Number(isPassage(item)) - Number(isPassage(this.items[row]));
    this.#keywords?.remove(row);
    this.items[row] = item;
    this.#keywords?.add(row);
  }
}

export const isPassage = (item: Item | undefined) => !!item && entryIdOf(item.id) !== item.id;
