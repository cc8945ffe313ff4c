import type { Hono } from "hono";
import { type Caller, prefixOf } from "../../../src/adapters/catalog.js";
import { addRoutes, bareApp } from "../../../src/adapters/http/app.js";
import type { ServedOptions, ServerEnv } from "../../../src/adapters/http/options.js";
import { errorResponse, noContent } from "../../../src/adapters/http/protocol.js";
import { listQueryOf } from "../../../src/adapters/http/routes.js";
import { Threads } from "../../../src/adapters/http/threads.js";
import { keyedQueue, type MaybePromise } from "../../../src/core/async.js";
import { asVictorError } from "../../../src/core/errors.js";
import type { Store } from "../../../src/core/ports/store.js";
import { type ObjectState, RunKeeper } from "../run-keeper.js";
import { openStore } from "../store.js";
import { callerIn, type ObjectNamespace, REPORT, send } from "./addresses.js";
import { Directory, type Listed } from "./directory.js";

/** Where an object keeps whose it is, since an alarm does not say. */
const OWNER = ["victor.server", "owner"] as const;

interface Opened {
  app: Hono<ServerEnv>;
  threads: Threads;
  owner: string | undefined;
}

/** The Durable Object behind `createObjectApp`. Extend it, and give it `objects` and `create`. */
export abstract class AppObject<Env = unknown, State extends ObjectState = ObjectState> extends RunKeeper<
  Env,
  State
> {
  /** This class's own binding, through which a thread gets on its owner's list. */
  protected abstract readonly objects: ObjectNamespace;

  #opened: Opened | undefined;
  #requests = 0;
  readonly #inOrder = keyedQueue();

  /** Builds what is served, all on this object's store. It is called again after each eviction. */
  protected abstract create(store: Store): MaybePromise<ServedOptions>;

  async fetch(request: Request): Promise<Response> {
    const caller = callerIn(request);
    this.#requests++;
    try {
      const { app } = await this.#open(caller);
      return await app.fetch(request);
    } catch (error) {
      return errorResponse(asVictorError(error, "run_failed", "The Durable Object"));
    } finally {
      this.#requests--;
      if (!caller.isOwners) await this.#dropIfEmpty();
    }
  }

  /** @internal */
  protected async wake(): Promise<void> {
    const { threads } = await this.#open();
    // The eviction may have come between a run's end and its report.
    const [latest] = await threads.catalog.store.list({ limit: 1 });
    if (latest) await this.onChange(latest.thread);
  }

  /** @internal */
  protected override onChange(stored: string): Promise<void> {
    // In order, so that the last report is of the last state.
    return this.#inOrder("report", async () => {
      if (!this.#opened) return;
      const { threads, owner } = this.#opened;
      const thread = stored.slice(prefixOf({ owner }).length);
      const listed = (await threads.list({ prefix: thread })).find((one) => one.thread === thread);
      const body = JSON.stringify({ thread, listed });
      const response = await send(
        this.objects,
        { owner },
        undefined,
        new Request(`http://object${REPORT}`, { method: "POST", body }),
      );
      if (!response.ok) throw new Error(`The list of threads was not updated: ${await response.text()}`);
    });
  }

  #open(caller?: Caller): Promise<Opened> {
    return this.alone(async () => {
      if (this.#opened) return this.#opened;
      const store = await openStore(this.ctx.storage);
      const { owner } = (await store.records.update(
        ...OWNER,
        (known) => known ?? (caller?.owner ? { owner: caller.owner } : {}),
      )) as Caller;
      const app = this.#appOn(store, owner);
      const catalog = addRoutes(app, { ...(await this.create(store)), store }, this.runs);
      const threads = new Threads(catalog, this.runs, { owner }, () => {});
      this.#opened = { app, threads, owner };
      for (const { thread } of await threads.list({ status: "running" }))
        await threads.recover(thread, await this.recoveryOf(store, threads.storedId(thread)));
      return this.#opened;
    });
  }

  /** What differs from one server with one store. */
  #appOn(store: Store, owner: string | undefined): Hono<ServerEnv> {
    const directory = new Directory(store.records);
    return bareApp()
      .use(async (c, next) => {
        c.set("caller", { ...callerIn(c.req.raw), context: this.runOptions().context });
        await next();
      })
      .get("/threads", async (c) => c.json({ threads: await directory.list(listQueryOf(c)) }))
      .post(REPORT, async ({ req }) => {
        const { thread, listed } = await req.json<{ thread: string; listed?: Listed }>();
        return this.#inOrder("directory", () => directory.set(thread, listed)).then(noContent);
      })
      .delete("/threads/:thread", async ({ req }, next) => {
        await next();
        await this.onChange(prefixOf({ owner }) + req.param("thread"));
      });
  }

  /** An object that stores anything costs for good, so one is emptied if its thread was deleted or never came to be. */
  #dropIfEmpty(): Promise<void> {
    return this.alone(async () => {
      const store = this.#opened?.threads.catalog.store;
      const isUnused = () => !this.#requests && this.runs.isIdle;
      if (!store || !isUnused() || (await store.list({ limit: 1 })).length || !isUnused()) return;
      this.#opened = undefined;
      await this.ctx.storage.deleteAll();
    });
  }
}
