import type { Hono } from "hono";
import { prefixOf } from "../../../src/adapters/catalog.js";
import { addRoutes, bareApp } from "../../../src/adapters/http/app.js";
import { type Collection, pendingIn, storeCollection } from "../../../src/adapters/http/collection.js";
import { hostOf, runnerFinder } from "../../../src/adapters/http/host.js";
import {
  ACCESS_OPTIONS,
  SERVED_OPTIONS,
  type ServedOptions,
  type ServerEnv,
} from "../../../src/adapters/http/options.js";
import { errorResponse } from "../../../src/adapters/http/protocol.js";
import { Threads } from "../../../src/adapters/http/threads.js";
import { Unattended } from "../../../src/adapters/http/unattended.js";
import { titleOf } from "../../../src/core/agent/stored/details.js";
import { mentions } from "../../../src/core/agent/stored/search.js";
import { keyedQueue, type MaybePromise } from "../../../src/core/async.js";
import { asVictorError, invalidArgument } from "../../../src/core/errors.js";
import { checkOptions } from "../../../src/core/options.js";
import type { Store } from "../../../src/core/ports/store.js";
import { type Kept, type ObjectState, RunKeeper } from "../run-keeper.js";
import type { ObjectNamespace } from "../shared/namespace.js";
import { ask, type Envelope, envelopeOf, INTERNAL, isInOwners } from "./addresses.js";
import { objectCollection, type Removal, type Summary } from "./object-collection.js";
import { OwnerList, type Reported } from "./owner-list.js";
import { closeSocket, type ObjectSocket, SOCKET_PATH, Sockets } from "./sockets.js";

/** Where an object keeps whose it is, since an alarm does not say. */
const OWNER = ["victor.server", "owner"] as const;

interface Opened extends Kept {
  app: Hono<ServerEnv>;
  owner: string | undefined;
  /** The threads that this object stores, with no check of any caller. */
  threads: Threads;
  local: Collection;
  /** Empty but in an owner's object. */
  list: OwnerList;
}

/** The Durable Object behind `createObjectApp`. Extend it, and give it `objects` and `create`. */
export abstract class AppObject<Env = unknown, State extends ObjectState = ObjectState> extends RunKeeper<
  Env,
  State
> {
  /** This class's own binding, through which a thread gets on its owner's list and reaches the shared records. */
  protected abstract override readonly objects: ObjectNamespace;

  #opened: Opened | undefined;
  #hasUnrecovered = false;
  #requests = 0;
  #isErased = false;
  readonly #sockets = new Sockets(this.ctx);
  readonly #inOrder = keyedQueue();

  /** Builds what is served, all on this object's store. It is called again after each eviction. */
  protected abstract create(store: Store): MaybePromise<ServedOptions>;

  /** The runtime calls it when a client closes its socket. */
  webSocketClose(socket: ObjectSocket, ..._details: unknown[]): MaybePromise<void> {
    closeSocket(socket);
  }

  /** @internal */
  protected get kept(): Kept | undefined {
    return this.#opened;
  }

  /** @internal */
  protected override onAnyChange(): void {
    this.#sockets.closeAll();
  }

  /** @internal */
  protected async serve(request: Request): Promise<Response> {
    const { pathname } = new URL(request.url);
    if (pathname.startsWith(SOCKET_PATH)) return this.#sockets.accept(pathname.slice(SOCKET_PATH.length));
    const envelope = envelopeOf(request);
    this.#requests++;
    try {
      const { app } = await this.#open(envelope);
      return await app.fetch(request);
    } catch (error) {
      return errorResponse(asVictorError(error, "run_failed", "The Durable Object"));
    } finally {
      this.#requests--;
      if (!envelope.isOwners || this.#isErased) await this.#dropIfEmpty();
    }
  }

  /** @internal */
  protected async wake(): Promise<void> {
    const opened = await this.#open();
    const { store } = opened;
    if (this.#hasUnrecovered) await this.alone(() => this.#recover(opened));
    // The eviction may have come between a run's end and its report.
    const [latest] = await store.list({ limit: 1 });
    if (latest) await this.onChange(latest.thread);
  }

  /** @internal */
  protected override onChange(stored: string): Promise<void> {
    // In order, so that the last report is of the last state.
    return this.#inOrder("report", async () => {
      if (!this.#opened) return;
      const { owner } = this.#opened;
      const thread = stored.slice(prefixOf({ owner }).length);
      await ask(this.objects, { owner }, INTERNAL.report, {
        thread,
        listed: await listedIn(this.#opened, thread),
      });
    });
  }

  #open(envelope?: Envelope): Promise<Opened> {
    return this.alone(async () => {
      if (this.#opened) return this.#opened;
      if (this.liveOptions().owner !== undefined)
        throw invalidArgument("An AppObject's runOptions() takes no `owner`. It comes from `auth`.");
      const store = await this.openOwnStore();
      const { owner } = (await store.records.update(
        ...OWNER,
        (known) => known ?? (envelope?.owner ? { owner: envelope.owner } : {}),
      )) as { owner?: string };
      const served = await this.create(store);
      const misplaced = ACCESS_OPTIONS.map((name) => [name, "That is an option of createObjectApp()."]);
      checkOptions("What create(store) returned", served, SERVED_OPTIONS, Object.fromEntries(misplaced));

      const host = hostOf({ ...served, store }, this.runs);
      host.wakeFor = () => this.planAlarm();
      host.socketTicket = () => this.#sockets.ticket();
      const unattended = new Unattended(store, this.runs, runnerFinder(host), this.maxRecoveries);
      const threads = new Threads({ ...host, authorize: undefined }, {}, owner);
      const [app, list] = [bareApp(), new OwnerList(store, owner)];
      const opened = { app, store, unattended, owner, threads, local: storeCollection(host), list };
      this.#addOwnRoutes(opened);
      addRoutes(app, served, host, objectCollection(this.objects, store, list));
      await list.publish();
      this.#opened = opened;
      await this.#recover(opened).catch((error) => this.wakeLater(error));
      return opened;
    });
  }

  /** Carries on each run that was cut short. One that cannot be, as when a deploy lacks its agent, holds up no other. */
  async #recover({ store, unattended }: Opened): Promise<void> {
    const failures: unknown[] = [];
    this.#hasUnrecovered = true;
    for (const { thread } of await store.list({ status: "running" }))
      await unattended.recover(thread).catch((error) => failures.push(error));
    this.#hasUnrecovered = failures.length > 0;
    if (failures.length) throw failures[0];
  }

  /** What differs from one server with one store. */
  #addOwnRoutes(opened: Opened): void {
    const { app, store, threads, list } = opened;
    app
      .use(async (c, next) => {
        c.set("caller", envelopeOf(c.req.raw).caller);
        await next();
      })
      .on(["DELETE", "PATCH"], "/threads/:thread", async (c, next) => {
        await next();
        if (c.res.ok) await this.onChange(threads.storedId(c.req.param("thread")));
      })
      .post(INTERNAL.report, async ({ req }) => {
        const { thread, listed } = await req.json<{ thread: string; listed?: Reported }>();
        await list.set(thread, listed);
        return Response.json({});
      })
      .post(INTERNAL.interrupts, async ({ req }) => {
        const { thread } = await req.json<{ thread: string }>();
        const interrupts = await pendingIn(store, threads.storedId(thread));
        return Response.json({ listed: await listedIn(opened, thread), interrupts } satisfies Summary);
      })
      .post(INTERNAL.mentions, async ({ req }) => {
        const { thread, search } = await req.json<{ thread: string; search: string }>();
        const stored = threads.storedId(thread);
        return Response.json({ fits: await mentions(store, stored, await titleOf(store, stored), search) });
      })
      .post(INTERNAL.signal, async ({ req }) => {
        const { thread, ...signal } = await req.json<{ thread: string; name: string }>();
        await threads.signal(thread, signal);
        return Response.json({});
      })
      .post(INTERNAL.remove, async ({ req }) => Response.json(await this.#remove(opened, await req.json())))
      .post(INTERNAL.removeAll, async ({ req }) =>
        Response.json({ deleted: await this.#removeAll(opened, await req.json()) }),
      );
  }

  /** In a thread's object. It does not report, since it is the owner's object that asks. */
  async #remove(opened: Opened, { thread, olderThanMs }: Removal & { thread: string }) {
    const { threads, local, owner } = opened;
    const existed = await threads.exists(thread);
    await (olderThanMs === undefined ? threads.delete(thread) : local.purge(olderThanMs, owner));
    // A report that is under way would put the thread back on the list.
    await this.#inOrder("report", async () => {});
    const isGone = !(await threads.exists(thread));
    return { isGone, deleted: Number(existed && isGone) };
  }

  /** In an owner's object. If it fails part of the way, the same request goes on from there. */
  async #removeAll({ threads, local, list, owner }: Opened, { olderThanMs }: Removal): Promise<number> {
    const cutoff = olderThanMs === undefined ? Infinity : Date.now() - olderThanMs;
    const due = (await list.list({ limit: Infinity })).filter(({ updatedAt }) => updatedAt <= cutoff);
    let deleted = 0;
    for (const { thread } of due.filter((one) => !isInOwners(one.thread))) {
      const body = { thread, olderThanMs };
      const reply = await ask<{ isGone: boolean; deleted: number }>(
        this.objects,
        { owner, id: thread },
        INTERNAL.remove,
        body,
      );
      if (reply.isGone) await list.set(thread, undefined);
      deleted += reply.deleted;
    }
    deleted += await (olderThanMs === undefined
      ? local.erase(owner as string)
      : local.purge(olderThanMs, owner));
    await this.#inOrder("report", async () => {});
    for (const { thread } of due.filter((one) => isInOwners(one.thread)))
      if (!(await threads.exists(thread))) await list.set(thread, undefined);
    await list.publish(true);
    this.#isErased ||= olderThanMs === undefined;
    return deleted;
  }

  /** An object that stores anything costs for good, so one is emptied if its thread was deleted or never came to be. */
  #dropIfEmpty(): Promise<void> {
    return this.alone(async () => {
      const isUnused = () => !this.#requests && this.runs.isIdle;
      if (!this.#opened || !isUnused()) return;
      const { store, list } = this.#opened;
      const hasThreads = (await store.list({ limit: 1 })).length || (await list.list({ limit: 1 })).length;
      if (!isUnused()) return;
      this.#isErased = false;
      if (hasThreads) return;
      this.#opened = undefined;
      await this.deleteAll();
    });
  }
}

async function listedIn({ store, threads }: Opened, thread: string): Promise<Reported | undefined> {
  const stored = threads.storedId(thread);
  const info = (await store.list({ prefix: stored })).find((one) => one.thread === stored);
  if (!info) return undefined;
  const isAsleep = info.status === "paused" && !(await pendingIn(store, stored)).length;
  return { ...info, thread, title: await titleOf(store, stored), ...(isAsleep && { isAsleep }) };
}
