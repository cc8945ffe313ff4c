import { liveOptionsFor, type Runnable } from "../../src/adapters/catalog.js";
import { type Broadcast, followResponse } from "../../src/adapters/http/broadcast.js";
import { noContent, runResponse } from "../../src/adapters/http/protocol.js";
import { Unattended } from "../../src/adapters/http/unattended.js";
import type { MaybePromise } from "../../src/core/async.js";
import { deleteThread } from "../../src/core/erasure/erase.js";
import { invalidArgument, VictorError } from "../../src/core/errors.js";
import type { Answers } from "../../src/core/journal/program.js";
import { storeSignal } from "../../src/core/journal/wake.js";
import type { Store } from "../../src/core/ports/store.js";
import { exportThread, importThread } from "../../src/core/transfer/transfer.js";
import { readResume, readRun, readSignal } from "./requests.js";
import { type Kept, type ObjectState, RunKeeper } from "./run-keeper.js";

interface Owned extends Kept {
  runnable: Runnable;
  thread: string;
}

/** A Durable Object that owns one thread of one agent or graph. Extend it, and give it `create`. docs/guides/workers.md has its routes. */
export abstract class ThreadObject<Env = unknown, State extends ObjectState = ObjectState> extends RunKeeper<
  Env,
  State
> {
  #owned: Owned | undefined;

  /** Builds the agent, graph or team on this object's store. It is called again after each eviction. */
  protected abstract create(store: Store): MaybePromise<Runnable>;

  /** @internal */
  protected wake(): Promise<unknown> {
    return this.#withThread(() => {});
  }

  /** @internal */
  protected get kept(): Kept | undefined {
    return this.#owned;
  }

  /** @internal */
  protected async serve(request: Request): Promise<Response> {
    const route = `${request.method} /${new URL(request.url).pathname.split("/").at(-1)}`;
    switch (route) {
      case "POST /run":
        return runResponse(request, await this.#run(await readRun(request)));
      case "POST /resume":
        return runResponse(request, await this.#resume((await readResume(request)).answers));
      case "POST /signal": {
        const { name, value, key } = await readSignal(request);
        await this.#withThread(({ store, thread }) => storeSignal(store, thread, name, value, key));
        return this.planAlarm().then(noContent);
      }
      case "GET /events": {
        const run = await this.#withThread(({ thread }) => this.runs.get(thread)?.current);
        return followResponse(request, run);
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
        await this.planAlarm();
        return noContent();
      }
      case "POST /abort":
        return this.#withThread(() => this.runs.abortAll()).then(noContent);
      case "DELETE /thread":
        return this.#withThread((owned) => this.#delete(owned)).then(noContent);
      default:
        throw new VictorError("not_found", `There is no route ${route}. Start a run with POST /run.`);
    }
  }

  #run({ input, ...given }: { input: unknown; key?: string }): Promise<Broadcast> {
    return this.#withThread(({ runnable, thread }) =>
      this.runs.add(
        thread,
        (live) =>
          runnable.stream(
            input as never,
            liveOptionsFor(runnable, { ...live, ...given, thread, served: { thread } }),
          ),
        given.key,
      ),
    );
  }

  #resume(answers: Answers | undefined): Promise<Broadcast> {
    return this.#withThread(({ runnable, thread }) =>
      this.runs.add(thread, (live) =>
        runnable.resumeStream(thread, answers, liveOptionsFor(runnable, { ...live, served: { thread } })),
      ),
    );
  }

  #withThread<T>(work: (owned: Owned) => MaybePromise<T>): Promise<T> {
    return this.alone(async () => {
      this.#owned ??= await this.#open();
      return work(this.#owned);
    });
  }

  async #open(): Promise<Owned> {
    const store = await this.openOwnStore();
    const runnable = await this.create(store);
    if (runnable?.store !== store) {
      throw invalidArgument(
        "create(store) must return an agent or a compiled graph that was given that store.",
      );
    }
    // The stored name comes first, because an object that an alarm woke may not be told its own.
    const [stored] = await store.list({ limit: 1 });
    const thread = stored?.thread ?? this.ctx.id.name ?? this.ctx.id.toString();

    const unattended = new Unattended(store, this.runs, async () => ({ runnable }), this.maxRecoveries);
    if (stored?.status === "running") await unattended.recover(thread);
    return { runnable, thread, store, unattended };
  }

  async #delete({ runnable, thread }: Owned): Promise<void> {
    await this.runs.abortAll();
    // First, since the notes of what was copied to other objects are in this one.
    await deleteThread(runnable.store, thread);
    this.runs.erase(thread);
    this.#owned = undefined;
    await this.deleteAll();
  }
}
