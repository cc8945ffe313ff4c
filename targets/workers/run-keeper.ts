import type { LiveOptions } from "../../src/adapters/catalog.js";
import { LiveRuns } from "../../src/adapters/http/live-runs.js";
import { errorResponse } from "../../src/adapters/http/protocol.js";
import { keyedQueue, type MaybePromise } from "../../src/core/async.js";
import { asVictorError, checkCounts } from "../../src/core/errors.js";
import type { RunEvent } from "../../src/core/journal/events.js";
import { readRecent } from "../../src/core/journal/snapshot.js";
import { turnsOf } from "../../src/core/journal/turns.js";
import { checkOptions } from "../../src/core/options.js";
import type { Entry, Store } from "../../src/core/ports/store.js";
import { every } from "../../src/core/time.js";
import type { ObjectStorage } from "./object-storage.js";
import { type ObjectId, type ObjectNamespace, ownNamespace } from "./shared/namespace.js";
import { isShard } from "./shared/protocol.js";
import { SharedObject } from "./shared/shared-object.js";
import { openSharingStore } from "./store.js";

const LONGEST_RETRY_MS = 300_000;

/** What is used of a Durable Object's `ctx`. */
export interface ObjectState {
  readonly id: ObjectId;
  readonly storage: ObjectStorage & {
    setAlarm(time: number): Promise<void>;
    deleteAlarm(): Promise<void>;
    deleteAll(): Promise<void>;
  };
}

/** What a Durable Object passes to each run of its thread. */
export interface ObjectRunOptions extends LiveOptions {
  /** Whose thread a `ThreadObject` has. Memories and cached replies are kept apart by it. */
  owner?: string;
}

/** A Durable Object whose runs outlive the clients that follow them. An alarm carries them on after an eviction. */
export abstract class RunKeeper<Env, State extends ObjectState> {
  /** How often the alarm rings during a run, which is the longest that an evicted run waits. */
  protected alarmMs = 10_000;
  /** A run that was cut short more often than this is stopped, since it may be what brings the object down. */
  protected maxRecoveries = 10;
  /** The binding whose objects keep the records that threads share. The default is this class's own. */
  protected readonly objects?: ObjectNamespace;

  /** @internal */
  protected readonly runs = new LiveRuns({
    onStart: (_, isAlone) => {
      void this.#setAlarm();
      this.#stopWatching ??= every(this.alarmMs, () => {
        // An alarm rings by the wall clock. If that was set back, an eviction would now wait for as long.
        if (this.#alarmAt > Date.now() + this.alarmMs) void this.#setAlarm();
      });
      // No one else can write here, so a lease that none of our runs holds was left by an eviction.
      return { ...this.liveOptions(), takeover: isAlone };
    },
    onEvent: (thread, event) => {
      if (event.seq === 0) void logged(() => this.onChange?.(thread));
      void logged(() => this.onEvent?.(event));
    },
    onIdle: (thread) =>
      logged(async () => {
        if (this.runs.isIdle) {
          this.#stopWatching?.();
          this.#stopWatching = undefined;
        }
        await this.onChange?.(thread);
        if (this.runs.isIdle && !this.#failures) await this.ctx.storage.deleteAlarm();
      }),
  });
  readonly #inOrder = keyedQueue();
  #alarmAt = 0;
  /** How often in a row the runs that were cut short could not be carried on. */
  #failures = 0;
  #stopWatching: (() => void) | undefined;
  /** Set if this object keeps shared records. It then has no thread, whatever a client asks of it. */
  #shard: SharedObject | false | undefined;

  constructor(
    protected readonly ctx: State,
    protected readonly env: Env,
  ) {}

  /** Override it to give each run its options. By default `context` is the Worker's `env`. */
  protected runOptions(): ObjectRunOptions {
    return { context: this.env };
  }

  /** Hears every event, also of a run that no client follows. A run does not wait for it, or fail with it. */
  protected onEvent?(event: RunEvent): MaybePromise<void>;

  /** @internal A run of the thread began or ended. If this throws at the end, the alarm rings again. */
  protected onChange?(thread: string): Promise<void>;

  /** @internal Opens the store, and carries on what an eviction cut short. */
  protected abstract wake(): Promise<unknown>;

  /** @internal Answers a request to an object that has threads. */
  protected abstract serve(request: Request): Promise<Response>;

  async fetch(request: Request): Promise<Response> {
    try {
      if (this.#shard === undefined) {
        const objects = this.#namespace();
        this.#shard = !!objects && isShard(objects, this.ctx.id) && new SharedObject(this.ctx);
      }
      return await (this.#shard ? this.#shard.fetch(request) : this.serve(request));
    } catch (error) {
      return errorResponse(asVictorError(error, "run_failed", "The Durable Object"));
    } finally {
      // If an object answers and leaves a body unread, workerd may reset the connection under the client's next request.
      if (!request.bodyUsed) await request.body?.pipeTo(new WritableStream()).catch(() => {});
    }
  }

  async alarm(): Promise<void> {
    try {
      await this.wake();
      this.#failures = 0;
    } catch (error) {
      return this.wakeLater(error);
    }
    if (!this.runs.isIdle) await this.#setAlarm();
  }

  /**
   * @internal An alarm that throws is tried only six times, and a bad deploy can last longer.
   * https://developers.cloudflare.com/durable-objects/api/alarms/
   */
  protected wakeLater(error: unknown): Promise<void> {
    console.error(error);
    return this.#setAlarm(Math.min(this.alarmMs * 2 ** this.#failures++ || Infinity, LONGEST_RETRY_MS));
  }

  /** @internal */
  protected liveOptions(): ObjectRunOptions {
    const options = this.runOptions();
    checkOptions("What runOptions() returned", options, [
      "context",
      "owner",
      "output",
      "maxSteps",
      "maxConcurrency",
    ]);
    return { ...options };
  }

  /** @internal */
  protected openOwnStore(): Promise<Store> {
    checkCounts(1, { alarmMs: this.alarmMs });
    checkCounts(0, { maxRecoveries: this.maxRecoveries });
    return openSharingStore(this.ctx, this.#namespace());
  }

  /** @internal One at a time, so that no request comes between an eviction and its recovery. */
  protected alone<T>(work: () => Promise<T>): Promise<T> {
    return this.#inOrder("", work);
  }

  /** @internal The key of a run that was cut short, and an aborted signal if it is to be given up. */
  protected async recoveryOf(store: Store, thread: string): Promise<{ key?: string; signal?: AbortSignal }> {
    const { entries } = await readRecent(store, thread);
    const givesUp = crashesIn(entries) > this.maxRecoveries;
    return {
      key: turnsOf({ path: "", entries }).at(-1)?.key,
      ...(givesUp && { signal: AbortSignal.abort() }),
    };
  }

  #namespace(): ObjectNamespace | undefined {
    return this.objects ?? ownNamespace(this.ctx, this.env);
  }

  #setAlarm(delayMs = this.alarmMs): Promise<void> {
    this.#alarmAt = Date.now() + delayMs;
    return this.ctx.storage.setAlarm(this.#alarmAt);
  }
}

async function logged(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    console.error(error);
  }
}

/** How often the latest run was entered and did not come to an end. */
function crashesIn(entries: readonly Entry[]): number {
  const marks = entries.filter(({ scope, type }) => !scope && type.startsWith("run."));
  return marks.length - 1 - marks.findLastIndex(({ type }) => type === "run.end");
}
