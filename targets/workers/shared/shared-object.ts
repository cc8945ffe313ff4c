import { ulid } from "ulid";
import { errorResponse } from "../../../src/adapters/http/protocol.js";
import { sqlStore } from "../../../src/adapters/sql/store.js";
import { keyedQueue } from "../../../src/core/async.js";
import { storeFailure } from "../../../src/core/journal/store-failures.js";
import type { Json } from "../../../src/core/json.js";
import type { Records } from "../../../src/core/ports/store.js";
import { after } from "../../../src/core/time.js";
import { type ObjectStorage, objectDriver } from "../object-storage.js";
import { type Call, isCall } from "./protocol.js";

interface Lock {
  key: string;
  /** The value that its holder was given, as JSON. */
  seen: string | undefined;
  release(): void;
}

/**
 * A Durable Object that keeps records for other objects: keyed budgets, team and global state, memories and
 * cached replies. Export it, bind it, and pass the binding to `openStore(ctx, { shared })`.
 */
export class SharedObject {
  #records: Records | undefined;
  readonly #locks = new Map<string, Lock>();
  readonly #inOrder = keyedQueue();

  constructor(private readonly ctx: { readonly storage: ObjectStorage }) {}

  /** Answers the stores of the other objects. Your own code need not call it. */
  async fetch(request: Request): Promise<Response> {
    if (!isCall(request))
      return errorResponse({
        code: "forbidden",
        message: "This object keeps the records that threads share, and is no thread. Use another name.",
      });
    try {
      const call = (await request.json()) as Call;
      return Response.json({ result: (await this.#answer(await this.#open(), call)) ?? null });
    } catch (error) {
      const { code, message, retryable } = storeFailure(error);
      return Response.json({ error: { code, message, retryable } }, { status: 500 });
    }
  }

  #open(): Promise<Records> {
    return this.#inOrder("", async () => {
      const options = { name: "of the shared records" };
      this.#records ??= (await sqlStore(objectDriver(this.ctx.storage), options)).records;
      return this.#records;
    });
  }

  async #answer(records: Records, call: Call): Promise<unknown> {
    const { namespace } = call;
    switch (call.method) {
      case "get":
        return { value: await records.get(namespace, call.key) };
      case "list":
        return records.list(namespace, call.query);
      case "write":
        return records.write(
          namespace,
          call.changes.map(({ key, value }) => [key, value]),
        );
      case "lock":
        return this.#lock(records, call);
      case "commit":
        return this.#commit(records, call);
      case "unlock":
        return this.#locks.get(call.ticket)?.release();
    }
  }

  /** Updates of a key take turns, in the order they came, so that none has to try again and again. */
  #lock(records: Records, { namespace, key, holdMs }: Call & { method: "lock" }): Promise<unknown> {
    return new Promise((grant, refuse) => {
      this.#inOrder(JSON.stringify([namespace, key]), async () => {
        const [ticket, value] = [ulid(), await records.get(namespace, key)];
        let cancelTimer = () => {};
        await new Promise<void>((release) => {
          cancelTimer = after(holdMs, release);
          this.#locks.set(ticket, { key, seen: JSON.stringify(value), release });
          grant({ ticket, value });
        });
        cancelTimer();
        this.#locks.delete(ticket);
      }).catch(refuse);
    });
  }

  /** False if the lock has lapsed or was lost in an eviction, or a plain write came between. */
  async #commit(
    records: Records,
    { namespace, ticket, value }: Call & { method: "commit" },
  ): Promise<boolean> {
    const lock = this.#locks.get(ticket);
    if (!lock) return false;
    let isUnchanged = false;
    try {
      await records.update(namespace, lock.key, (current): Json | undefined => {
        isUnchanged = JSON.stringify(current) === lock.seen;
        return isUnchanged ? value : current;
      });
    } finally {
      lock.release();
    }
    return isUnchanged;
  }
}
