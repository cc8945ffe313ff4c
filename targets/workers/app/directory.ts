import type { Listed } from "../../../src/adapters/http/collection.js";
import { type Json, toJson } from "../../../src/core/json.js";
import type { Records, ThreadQuery } from "../../../src/core/ports/store.js";

const PAGE = 200;

/** Keys sort upwards, so the latest gets the least. */
const placeOf = ({ updatedAt, thread }: Listed) => `at:${9e15 - updatedAt}:${thread}`;

/** A list of threads, the latest first. Calls of `set` for one thread must not overlap. */
export class Directory {
  constructor(
    private readonly records: Records,
    private readonly namespace: string,
  ) {}

  async get(thread: string): Promise<Listed | undefined> {
    const place = (await this.records.get(this.namespace, `id:${thread}`)) as string | undefined;
    return (place && (await this.records.get(this.namespace, place))) as Listed | undefined;
  }

  /** With no `listed`, the thread is gone. */
  async set(thread: string, listed: Listed | undefined): Promise<void> {
    const old = (await this.records.get(this.namespace, `id:${thread}`)) as string | undefined;
    const changes = new Map<string, Json | undefined>([[`id:${thread}`, listed && placeOf(listed)]]);
    if (old) changes.set(old, undefined);
    if (listed) changes.set(placeOf(listed), toJson(listed, "thread") as unknown as Json);
    await this.records.write(this.namespace, changes);
  }

  async list({ prefix = "", status, limit = PAGE, offset = 0 }: ThreadQuery): Promise<Listed[]> {
    const found: Listed[] = [];
    for (let after: string | undefined; found.length < offset + limit; ) {
      const page = await this.records.list(this.namespace, { prefix: "at:", after, limit: PAGE });
      if (!page.length) break;
      const all = page.map(([, listed]) => listed as unknown as Listed);
      found.push(
        ...all.filter((one) => one.thread.startsWith(prefix) && (status ?? one.status) === one.status),
      );
      after = page.at(-1)?.[0];
    }
    return found.slice(offset, offset + limit);
  }
}
