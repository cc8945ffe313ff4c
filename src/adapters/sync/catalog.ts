// What a store held when it was last looked at: one item for each thread, file and entry of an index. An item's
// head says which version it is, and holds none of its text. Two stores are in step when their heads are equal.
import { ulid } from "ulid";
import { VictorError } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import type { Records } from "../../core/ports/store.js";
import { pagesOf } from "../../core/records/pages.js";
import { isSame } from "./hash.js";

export const CATALOG = "victor.sync";
const FORMAT = 1;
const [STATE, ITEM] = ["state", "item:"];
const ITEMS_A_WRITE = 100;

export interface Item<Head = unknown, Own = unknown> {
  /** A JSON list of its kind and its names, such as `["thread","t1"]`. */
  readonly key: string;
  /** Its record is named by this number, since a key may have a file's name. */
  readonly slot: number;
  /** Counts up with each change of any head. */
  readonly number: number;
  readonly head: Head;
  /** What only this store needs to know of it. */
  readonly own: Own;
}

interface State {
  v: number;
  /** Is new with each write, which tells whether a copy in memory is current. */
  mark?: string;
  latest: number;
  /** What lets a scan pass over unchanged data. Losing the latest costs only time. */
  hints: Record<string, Json | undefined>;
}

export const keyOf = (kind: string, ...names: string[]) => JSON.stringify([kind, ...names]);
export const partsOf = (key: string) => JSON.parse(key) as [kind: string, first: string, second: string];

const loaded = /* @__PURE__ */ new WeakMap<Records, Catalog>();

/** Whoever uses it must hold the store's lease for syncing. */
export class Catalog {
  readonly items = new Map<string, Item>();
  /** Runs before each write, so that the catalog never says more than the store holds. */
  beforeSave: (() => Promise<void>) | undefined;
  readonly #unsaved = new Set<string>();

  private constructor(
    private readonly records: Records,
    private readonly state: State,
  ) {}

  static async load(records: Records): Promise<Catalog> {
    const state = ((await records.get(CATALOG, STATE)) ?? {
      v: FORMAT,
      latest: 0,
      hints: {},
    }) as unknown as State;
    if (state.v !== FORMAT)
      throw new VictorError(
        "unsupported_format",
        `This store was synced in format ${state.v}. Upgrade victor-edge.`,
      );
    const known = loaded.get(records);
    if (known && state.mark && known.state.mark === state.mark && !known.#unsaved.size) return known;

    const catalog = new Catalog(records, { ...state, hints: { ...state.hints } });
    for await (const page of pagesOf(records, CATALOG, ITEM, 1000))
      for (const [, item] of page as unknown as [string, Item][]) catalog.items.set(item.key, item);
    loaded.set(records, catalog);
    return catalog;
  }

  get hints(): State["hints"] {
    return this.state.hints;
  }

  get latest(): number {
    return this.state.latest;
  }

  get<Head, Own>(key: string): Item<Head, Own> | undefined {
    return this.items.get(key) as Item<Head, Own> | undefined;
  }

  ofKind<Head, Own>(kind: string): Item<Head, Own>[] {
    const start = keyOf(kind).slice(0, -1);
    return [...this.items.values()].filter(({ key }) => key.startsWith(start)) as Item<Head, Own>[];
  }

  /** The items whose heads changed after that number, the earliest first. */
  since(number: number): Item[] {
    return [...this.items.values()]
      .filter((item) => item.number > number)
      .sort((a, b) => a.number - b.number);
  }

  /** It is stored in batches, and at the latest by `save`. */
  async set(key: string, head: unknown, own: unknown): Promise<void> {
    const old = this.items.get(key);
    const isSameHead = !!old && isSame(old.head, head);
    if (isSameHead && isSame(old.own, own)) return;
    const number = isSameHead ? old.number : ++this.state.latest;
    this.items.set(key, { key, slot: old?.slot ?? number, number, head, own });
    if (this.#unsaved.add(key).size >= ITEMS_A_WRITE) await this.save();
  }

  async save(): Promise<void> {
    if (!this.#unsaved.size) return;
    await this.beforeSave?.();
    this.state.mark = ulid();
    const items = Array.from(this.#unsaved, (key) => this.items.get(key) as Item);
    const changes = [...items.map((item) => [ITEM + item.slot, item]), [STATE, this.state]];
    await this.records.write(CATALOG, changes as [string, Json][]);
    this.#unsaved.clear();
  }
}
