import type { Json } from "../../../src/core/json.js";
import type { Records, ThreadInfo, ThreadQuery } from "../../../src/core/ports/store.js";

const NAMESPACE = "victor.server.directory";
const PAGE = 200;

export type Listed = ThreadInfo & { title?: string };

/** Keys sort upwards, so the latest gets the least. */
const placeOf = ({ updatedAt, thread }: Listed) => `at:${9e15 - updatedAt}:${thread}`;

/** One owner's list of threads, the latest first. Calls of `set` must not overlap. */
export class Directory {
  constructor(private readonly records: Records) {}

  /** With no `listed`, the thread is gone. */
  async set(thread: string, listed: Listed | undefined): Promise<void> {
    const old = (await this.records.get(NAMESPACE, `id:${thread}`)) as string | undefined;
    const changes = new Map<string, Json | undefined>([[`id:${thread}`, listed && placeOf(listed)]]);
    if (old) changes.set(old, undefined);
    if (listed) changes.set(placeOf(listed), { ...listed } as Json);
    await this.records.write(NAMESPACE, changes);
  }

  async list({ prefix = "", status, limit = PAGE, offset = 0 }: ThreadQuery): Promise<Listed[]> {
    const found: Listed[] = [];
    for (let after: string | undefined; found.length < offset + limit; ) {
      const page = await this.records.list(NAMESPACE, { prefix: "at:", after, limit: PAGE });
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
