import { getOrCreate } from "../get-or-create.js";
import { type Json, toOptionalJson } from "../json.js";
import type { Entry, Records, Store, ThreadInfo } from "../ports/store.js";
import { erasingStore } from "../records/erasing-store.js";
import { frozenEntry } from "./entry.js";
import { judgeLease } from "./expiry.js";

interface MemoryThread {
  info?: ThreadInfo;
  entries: Entry[];
  /** The epoch that wrote each entry, by which a repeated commit is known. */
  writers: string[];
  epoch?: string;
  expiresAt: number;
  ttlMs: number;
}

/** Makes a store that keeps its threads in memory, so they are lost when the program ends. It suits tests. */
export function memoryStore(): Store {
  return erasingStore(plainMemoryStore());
}

export function plainMemoryStore(): Store {
  const threads = new Map<string, MemoryThread>();

  const renew = (id: string, epoch: string, ttlMs: number) => {
    const thread = threads.get(id);
    if (thread?.epoch !== epoch) return false;
    Object.assign(thread, { expiresAt: Date.now() + ttlMs, ttlMs });
    if (ttlMs === 0) thread.epoch = undefined;
    if (ttlMs === 0 && !thread.info) threads.delete(id);
    return true;
  };

  return {
    async lease(id, { epoch, ttlMs, takeover }) {
      const other = { ...threads.get(id) } as MemoryThread;
      if (!takeover && other.epoch && other.epoch !== epoch) {
        const verdict = await judgeLease(other.expiresAt, other.ttlMs);
        const now = threads.get(id);
        if (now?.epoch && (now.epoch !== other.epoch || now.expiresAt !== other.expiresAt)) return false;
        if (verdict === "restart") renew(id, other.epoch, other.ttlMs);
        if (verdict !== "take") return false;
      }
      const thread = threads.get(id) ?? { entries: [], writers: [], expiresAt: 0, ttlMs };
      threads.set(id, { ...thread, epoch });
      return renew(id, epoch, ttlMs);
    },
    renew: async (id, epoch, ttlMs) => renew(id, epoch, ttlMs),
    async append(id, { epoch, position, entries, status, release, times }) {
      const thread = threads.get(id);
      if (thread?.writers[position] === epoch) return true;
      if (thread?.epoch !== epoch || thread.entries.length !== position) return false;
      for (const entry of entries.map(frozenEntry)) {
        thread.entries.push(entry);
        thread.writers.push(epoch);
      }
      if (status || !thread.info) {
        const { createdAt = Date.now(), updatedAt = createdAt } = times ?? {};
        thread.info = {
          thread: id,
          createdAt,
          ...thread.info,
          status: status ?? "running",
          updatedAt,
        };
      }
      return !release || renew(id, epoch, 0);
    },
    read: async (id, { from, to } = {}) => threads.get(id)?.entries.slice(from, to) ?? [],
    list: async ({ prefix = "", status, offset = 0, limit = Infinity } = {}) =>
      [...threads.values()]
        .flatMap(({ info }) => (info ? { ...info } : []))
        .filter((info) => info.thread.startsWith(prefix) && (!status || info.status === status))
        .sort((a, b) => b.updatedAt - a.updatedAt)
        .slice(offset, offset + limit),
    async delete(id) {
      threads.delete(id);
    },
    records: memoryRecords(),
    async close() {},
  };
}

function memoryRecords(): Records {
  const namespaces = new Map<string, Map<string, Json>>();

  const write = (namespace: string, changes: Iterable<readonly [string, Json | undefined]>) => {
    const records = getOrCreate(namespaces, namespace, () => new Map());
    // Copying first makes a value that is not JSON refuse the whole batch.
    const copies = Array.from(changes, ([key, value]) => ({ key, value: toOptionalJson(value, key) }));
    for (const { key, value } of copies) {
      if (value === undefined) records.delete(key);
      else records.set(key, value);
    }
    if (!records.size) namespaces.delete(namespace);
  };

  return {
    get: async (namespace, key) => namespaces.get(namespace)?.get(key),
    list: async (namespace, { prefix = "", after, limit } = {}) =>
      [...(namespaces.get(namespace) ?? [])]
        .filter(([key]) => key.startsWith(prefix) && (after === undefined || key > after))
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .slice(0, limit),
    write: async (namespace, changes) => write(namespace, changes),
    async update(namespace, key, change) {
      const value = change(namespaces.get(namespace)?.get(key));
      write(namespace, [[key, value]]);
      return value;
    },
    namespaces: async () => [...namespaces.keys()],
  };
}
