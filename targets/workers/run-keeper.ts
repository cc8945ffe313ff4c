import type { LiveOptions } from "../../src/adapters/catalog.js";
import { LiveRuns } from "../../src/adapters/http/live-runs.js";
import { errorResponse } from "../../src/adapters/http/protocol.js";
import { MAX_RECOVERIES, type Unattended } from "../../src/adapters/http/unattended.js";
import { keyedQueue, type MaybePromise } from "../../src/core/async.js";
import { asVictorError, checkCounts } from "../../src/core/errors.js";
import type { RunEvent } from "../../src/core/journal/events.js";
import { checkOptions } from "../../src/core/options.js";
import type { Store } from "../../src/core/ports/store.js";
import { nextReminderAt } from "../../src/core/records/reminders.js";
import { every } from "../../src/core/time.js";
import type { SocketState } from "./app/sockets.js";
import type { ObjectStorage } from "./object-storage.js";
import { type ObjectNamespace, ownNamespace } from "./shared/namespace.js";
import { isShard } from "./shared/protocol.js";
import { SharedObject } from "./shared/shared-object.js";
import { type AlarmStorage, SharedAlarm } from "./shared-alarm.js";
import { openSharingStore } from "./store.js";

const LONGEST_RETRY_MS = 300_000;

/** What is used of a Durable Object's `ctx`. */
export interface ObjectState extends SocketState {
  readonly storage: ObjectStorage & AlarmStorage;
}

/** An object's threads, once its store is open. */
export interface Kept {
  store: Store;
  unattended: Unattended;
}

/** What a Durable Object passes to each run of its thread. */
export interface ObjectRunOptions extends LiveOptions {
  /** Whose thread a `ThreadObject` has. Memories and cached replies are kept apart by it. */
  owner?: string;
}

/** A Durable Object whose runs outlive the clients that follow them. An alarm carries them on after an eviction, and wakes them. */
export abstract class RunKeeper<Env, State extends ObjectState> {
  /** How often the alarm rings during a run, which is the longest that an evicted run waits. */
  protected alarmMs = 10_000;
  /** A run that was cut short more often than this is stopped, since it may be what brings the object down. */
  protected maxRecoveries = MAX_RECOVERIES;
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
    onChange: () => this.onAnyChange?.(),
    onIdle: (thread) =>
      logged(async () => {
        if (this.runs.isIdle) {
          this.#stopWatching?.();
          this.#stopWatching = undefined;
        }
        await this.onChange?.(thread);
        await this.planAlarm();
      }),
  });
  readonly #inOrder = keyedQueue();
  readonly #alarm: SharedAlarm;
  #alarmAt = 0;
  #isWaking = false;
  /** How often in a row the runs that were cut short could not be carried on. */
  #failures = 0;
  #stopWatching: (() => void) | undefined;
  /** Set if this object keeps shared records. It then has no thread, whatever a client asks of it. */
  #shard: SharedObject | false | undefined;

  constructor(
    protected readonly ctx: State,
    protected readonly env: Env,
  ) {
    this.#alarm = new SharedAlarm(ctx.storage);
    // A subclass's own handler hears only its own alarms, and need not call this class's.
    const theirs = this.alarm;
    this.alarm = async (...info) => {
      await this.#alarm.ring(() => theirs === RunKeeper.prototype.alarm || theirs.apply(this, info));
      await this.#ring();
    };
  }

  /** Override it to give each run its options. By default `context` is the Worker's `env`. */
  protected runOptions(): ObjectRunOptions {
    return { context: this.env };
  }

  /** Hears every event, also of a run that no client follows. A run does not wait for it, or fail with it. */
  protected onEvent?(event: RunEvent): MaybePromise<void>;

  /** @internal A run of the thread began or ended. If this throws at the end, the alarm rings again. */
  protected onChange?(thread: string): Promise<void>;

  /** @internal The same, and the thread was renamed or deleted. */
  protected onAnyChange?(): void;

  /** @internal Opens the store, and carries on what an eviction cut short. */
  protected abstract wake(): Promise<unknown>;

  /** @internal Nothing while the store is not open. */
  protected abstract get kept(): Kept | undefined;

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

  /** Override it to handle the alarms that your own code sets with `this.ctx.storage.setAlarm`. */
  async alarm(..._info: unknown[]): Promise<void> {
    await this.#alarm.ring(() => {});
    await this.#ring();
  }

  async #ring(): Promise<void> {
    if (this.#shard) return;
    try {
      await this.wake();
      this.#failures = 0;
      // Not awaited, since no other alarm rings until this one has returned.
      if (!this.#isWaking) void this.#wakeDue();
      await this.planAlarm();
    } catch (error) {
      await this.wakeLater(error);
    }
  }

  async #wakeDue(): Promise<void> {
    const [began, { kept }] = [Date.now(), this];
    if (!kept || ((await nextReminderAt(kept.store).catch(() => 0)) ?? Infinity) > began || this.#isWaking)
      return;
    this.#isWaking = true;
    await logged(() => kept.unattended.wake());
    this.#isWaking = false;
    await logged(() => this.planAlarm(began));
  }

  /** @internal Sets the alarm for what comes next. What was due by `tried`, and is still there, waits for a while. */
  protected planAlarm(tried = 0): Promise<void> {
    return this.#inOrder("alarm", async () => {
      const next = (this.kept && (await nextReminderAt(this.kept.store))) ?? Infinity;
      if (this.#failures) return;
      const isAtWork = this.#isWaking || !this.runs.isIdle || next <= tried;
      await (isAtWork
        ? this.#setAlarm()
        : this.#alarm.set(next < Infinity ? Math.max(next, Date.now()) : undefined));
    });
  }

  /** @internal Call it once `kept` gives nothing. */
  protected deleteAll(): Promise<void> {
    return this.#inOrder("alarm", () => this.#alarm.deleteAll());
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

  #namespace(): ObjectNamespace | undefined {
    return this.objects ?? ownNamespace(this.ctx, this.env);
  }

  #setAlarm(delayMs = this.alarmMs): Promise<void> {
    this.#alarmAt = Date.now() + delayMs;
    return this.#alarm.set(this.#alarmAt);
  }
}

async function logged(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    console.error(error);
  }
}
