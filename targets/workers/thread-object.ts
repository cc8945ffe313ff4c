import type { Runnable } from "../../src/adapters/catalog.js";
import type { Broadcast } from "../../src/adapters/http/broadcast.js";
import { errorResponse, noContent, runResponse } from "../../src/adapters/http/protocol.js";
import { Runs } from "../../src/adapters/http/runs.js";
import type { Schema } from "../../src/core/agent/schema.js";
import { keyedQueue, type MaybePromise } from "../../src/core/async.js";
import { asVictorError, invalidArgument, VictorError } from "../../src/core/errors.js";
import type { Entry } from "../../src/core/journal/entry.js";
import type { RunEvent } from "../../src/core/journal/events.js";
import { readEntries } from "../../src/core/journal/lease.js";
import type { Answers } from "../../src/core/journal/program.js";
import { exportThread, importThread } from "../../src/core/journal/transfer.js";
import { turnsOf } from "../../src/core/journal/turns.js";
import type { Store } from "../../src/core/ports/store.js";
import type { ObjectStorage } from "./object-storage.js";
import { readResume, readRun } from "./requests.js";
import { openStore } from "./store.js";

/** What is used of a Durable Object's `ctx`. */
export interface ObjectState {
  readonly id: { readonly name?: string; toString(): string };
  readonly storage: ObjectStorage & {
    setAlarm(time: number): Promise<void>;
    deleteAlarm(): Promise<void>;
    deleteAll(): Promise<void>;
  };
}

/** The options of a run that are not stored, and that the object therefore gives each start and resume. */
export interface LiveOptions {
  context?: unknown;
  /** For an agent. */
  output?: Schema<unknown>;
  /** For a graph. */
  maxSteps?: number;
  maxConcurrency?: number;
}

type Start = (options: object) => AsyncIterable<RunEvent>;

interface Owned {
  runnable: Runnable;
  thread: string;
}

/**
 * A Durable Object that owns one thread. Its runs outlive the clients that follow them, and an alarm carries
 * one on after the object was evicted. Extend it, and give it `create`. docs/workers.md has its routes.
 */
export abstract class ThreadObject<Env = unknown, State extends ObjectState = ObjectState> {
  /** How often the alarm rings during a run, which is the longest that an evicted run waits. */
  protected alarmMs = 10_000;
  /** A run that was cut short more often than this is stopped, since it may be what brings the object down. */
  protected maxRecoveries = 10;

  readonly #runs = new Runs(
    (event) => this.#notify(event),
    () => this.ctx.storage.deleteAlarm(),
  );
  #owned: Owned | undefined;
  readonly #inOrder = keyedQueue();

  constructor(
    protected readonly ctx: State,
    protected readonly env: Env,
  ) {}

  /** Builds the agent or graph on this object's store. It is called again after each eviction. */
  protected abstract create(store: Store): MaybePromise<Runnable>;

  protected runOptions(): LiveOptions {
    return { context: this.env };
  }

  /** Hears every event, also of a run that no client follows. A run does not wait for it, or fail with it. */
  protected onEvent?(event: RunEvent): MaybePromise<void>;

  async fetch(request: Request): Promise<Response> {
    try {
      return await this.#route(request);
    } catch (error) {
      return errorResponse(asVictorError(error, "run_failed", "The Durable Object"));
    }
  }

  /** Opening the thread is what carries on a run after an eviction. */
  async alarm(): Promise<void> {
    await this.#withThread(() => (this.#runs.isIdle ? undefined : this.#setAlarm()));
  }

  async #route(request: Request): Promise<Response> {
    const route = `${request.method} /${new URL(request.url).pathname.split("/").at(-1)}`;
    switch (route) {
      case "POST /run":
        return runResponse(request, await this.#run(await readRun(request)));
      case "POST /resume":
        return runResponse(request, await this.#resume((await readResume(request)).answers));
      case "GET /events": {
        const run = await this.#withThread(() => this.#runs.current);
        return run?.respond(request.headers.get("last-event-id")) ?? noContent();
      }
      case "GET /state":
        return Response.json(await this.#withThread(({ runnable, thread }) => runnable.state(thread)));
      case "GET /export":
        return new Response(
          await this.#withThread(({ runnable, thread }) => exportThread(runnable.store, thread)),
        );
      case "POST /import": {
        const text = await request.text();
        await this.#withThread(({ runnable, thread }) => importThread(runnable.store, text, { thread }));
        return noContent();
      }
      case "POST /abort":
        return this.#withThread(() => this.#runs.abort()).then(noContent);
      case "DELETE /thread":
        return this.#withThread(() => this.#delete()).then(noContent);
      default:
        throw new VictorError("not_found", `There is no route ${route}. Start a run with POST /run.`);
    }
  }

  #run({ input, ...given }: { input: unknown; key?: string }): Promise<Broadcast> {
    const { key } = given;
    return this.#withThread(({ runnable, thread }) => {
      const stream: Start = (options) => runnable.stream(input as never, { ...options, ...given, thread });
      return this.#runs.withKey(key) ?? this.#start(stream, key);
    });
  }

  #resume(answers: Answers | undefined): Promise<Broadcast> {
    return this.#withThread(({ runnable, thread }) =>
      this.#start((options) => runnable.resumeStream(thread, answers, options)),
    );
  }

  /** Requests are admitted one at a time, so that none comes between an eviction and its recovery. */
  #withThread<T>(work: (owned: Owned) => MaybePromise<T>): Promise<T> {
    return this.#inOrder("", async () => {
      this.#owned ??= await this.#open();
      return work(this.#owned);
    });
  }

  async #open(): Promise<Owned> {
    const store = await openStore(this.ctx.storage);
    const runnable = await this.create(store);
    if (runnable?.store !== store) {
      throw invalidArgument(
        "create(store) must return an agent or a compiled graph that was given that store.",
      );
    }
    // The stored name comes first, because an object that an alarm woke may not be told its own.
    const [stored] = await store.list({ limit: 1 });
    const thread = stored?.thread ?? this.ctx.id.name ?? this.ctx.id.toString();

    if (stored?.status === "running") {
      const entries = await readEntries(store, thread);
      const givesUp = crashesIn(entries) > this.maxRecoveries;
      await this.#start(
        (options) =>
          runnable.resumeStream(
            thread,
            undefined,
            givesUp ? { ...options, signal: AbortSignal.abort() } : options,
          ),
        turnsOf({ path: "", entries }).at(-1)?.key,
      );
    }
    return { runnable, thread };
  }

  async #start(start: Start, key?: string): Promise<Broadcast> {
    // No one else can write here, so a lease that none of our runs holds was left by an eviction.
    const options = { ...this.runOptions(), takeover: this.#runs.isIdle };
    const events = this.#runs.add((signal) => start({ ...options, signal }), key);
    await this.#setAlarm();
    return events;
  }

  async #notify(event: RunEvent): Promise<void> {
    try {
      await this.onEvent?.(event);
    } catch (error) {
      console.error(error);
    }
  }

  #setAlarm(): Promise<void> {
    return this.ctx.storage.setAlarm(Date.now() + this.alarmMs);
  }

  async #delete(): Promise<void> {
    await this.#runs.clear();
    this.#owned = undefined;
    await this.ctx.storage.deleteAll();
  }
}

/** How often the latest run was entered and did not come to an end. */
function crashesIn(entries: readonly Entry[]): number {
  const marks = entries.filter(({ scope, type }) => !scope && type.startsWith("run."));
  return marks.length - 1 - marks.findLastIndex(({ type }) => type === "run.end");
}
