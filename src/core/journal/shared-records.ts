// A change to `team` or `global` state is two writes: one to the record, and one that tells the thread. A crash
// can come between them, so the record also holds a receipt for each change that its thread may not know of.
import { getOwn, isPlainObject, type Json } from "../json.js";
import type { Records } from "../ports/store.js";

const MARK = "victor.state";

/** A record with no receipts is stored as the bare value. */
interface Receipted {
  value?: Json;
  /** The change that made `value`. */
  latest?: string;
  /** What each change before that one made, by its id. */
  earlier: Readonly<Record<string, { value?: Json }>>;
}

function unwrap(stored: Json | undefined): Receipted {
  return isWrapped(stored) ? (stored as unknown as Receipted) : { value: stored, earlier: {} };
}

function wrap(record: Receipted): Json | undefined {
  const isBare = !record.latest && !Object.keys(record.earlier).length && !isWrapped(record.value);
  return isBare ? record.value : { ...record, [MARK]: 1 };
}

const isWrapped = (stored: unknown) => isPlainObject(stored) && MARK in stored;

/** The value in a stored record. */
export const valueIn = (stored: Json | undefined) => unwrap(stored).value;

/** A stored record with another value, and with its receipts. */
export function withValue(stored: Json | undefined, value: Json | undefined): Json | undefined {
  const old = unwrap(stored);
  return wrap({
    value,
    earlier: old.latest ? { ...old.earlier, [old.latest]: { value: old.value } } : old.earlier,
  });
}

/** One value of shared state. */
export class SharedRecord {
  constructor(
    private readonly records: Records,
    private readonly namespace: string,
    private readonly key: string,
  ) {}

  async read(): Promise<Json | undefined> {
    return valueIn(await this.records.get(this.namespace, this.key));
  }

  /** Makes the change called `id`, unless the record has its receipt, and returns the value that it made. */
  async changeOnce(id: string, change: (current: Json | undefined) => Json | undefined) {
    const stored = await this.records.update(this.namespace, this.key, (current) => {
      const { value, latest, earlier } = unwrap(current);
      if (latest === id || getOwn(earlier, id)) return current;
      return wrap({
        value: change(value),
        latest: id,
        earlier: latest ? { ...earlier, [latest]: { value } } : earlier,
      });
    });
    const { value, latest, earlier } = unwrap(stored);
    return latest === id ? value : getOwn(earlier, id)?.value;
  }

  /** Call it once the thread has stored the change. */
  async dropReceipt(id: string): Promise<void> {
    await this.records.update(this.namespace, this.key, (current) => {
      const { value, latest, earlier } = unwrap(current);
      const { [id]: _, ...others } = earlier;
      return wrap({ value, latest: latest === id ? undefined : latest, earlier: others });
    });
  }
}
