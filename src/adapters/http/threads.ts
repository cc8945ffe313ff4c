import type { Agent } from "../../core/agent/agent.js";
import { type PastEvent, replay, TITLE_ENTRIES, titleOf } from "../../core/agent/replay.js";
import { invalidArgument } from "../../core/errors.js";
import type { RunEvent } from "../../core/journal/events.js";
import { readEntries } from "../../core/journal/lease.js";
import type { Answers } from "../../core/journal/program.js";
import { threadNotFound } from "../../core/journal/root-run.js";
import { outcomeOf, turnsOf } from "../../core/journal/turns.js";
import type { ThreadQuery } from "../../core/ports/store.js";
import { type Caller, type Catalog, type Kind, type Offered, prefixOf, type Runnable } from "../catalog.js";
import type { Broadcast } from "./broadcast.js";
import type { LiveRuns } from "./live-runs.js";

/** By thread: what it was begun with, unless that is the default agent. */
const TARGETS = "victor.server.targets";

interface Start {
  input: unknown;
  key?: string;
  ifBusy?: string;
  ifPaused?: string;
  output?: unknown;
}

/** One caller's threads. Every route goes through here, so no id can name another owner's. */
export class Threads {
  readonly #prefix: string;

  constructor(
    readonly catalog: Catalog,
    private readonly live: LiveRuns,
    private readonly caller: Caller,
    /** Keeps a Worker alive until a run has ended. */
    private readonly waitUntil: (work: Promise<unknown>) => void,
  ) {
    this.#prefix = prefixOf(caller);
  }

  storedId(id: string): string {
    return this.#prefix + id;
  }

  async list(query: ThreadQuery) {
    const { store } = this.catalog;
    const found = await store.list({ ...query, prefix: this.storedId(query.prefix ?? "") });
    return Promise.all(
      found.map(async ({ thread, ...info }) => ({
        thread: thread.slice(this.#prefix.length),
        ...info,
        title: titleOf(await store.read(thread, TITLE_ENTRIES)),
      })),
    );
  }

  async state(id: string) {
    const { runnable, kind, name } = await this.targetOf(id);
    return { ...((await runnable.state(this.storedId(id))) as object), thread: id, kind, name };
  }

  /** If `live`, it ends where the events of the run in progress begin. */
  async history(id: string) {
    const thread = this.storedId(id);
    const entries = await readEntries(this.catalog.store, thread);
    const turn = turnsOf({ path: "", entries }).at(-1);
    if (!turn) throw threadNotFound(id);
    const { status, interrupts } = outcomeOf(thread, { path: "", entries }, turn);
    const live = status === "running" && !!this.live.get(thread)?.current;
    const start = live
      ? entries.findLastIndex(({ scope, type }) => !scope && /^run\.(?:start|resume)$/.test(type))
      : entries.length;
    const inputs = entries.slice(start).filter(({ type }) => type === "agent.input");
    const events: PastEvent[] = replay([...entries.slice(0, start), ...inputs]);
    return { thread: id, status, interrupts, live, events };
  }

  async targetOf(id: string): Promise<Offered> {
    const [kind = "agents", name] = ((await this.catalog.store.records.get(TARGETS, this.storedId(id))) ??
      []) as [Kind?, string?];
    if (kind === "agents" && !(await this.exists(id))) throw threadNotFound(id);
    return this.catalog.find(kind, name);
  }

  async exists(id: string): Promise<boolean> {
    return (await this.catalog.store.read(this.storedId(id), { to: 1 })).length > 0;
  }

  /** With no `target`, the thread's own, or for a new thread the default agent. `as` stands in for it in this run. */
  async start(
    id: string,
    { input, ...options }: Start,
    target?: Offered,
    as?: Agent<never, never>,
  ): Promise<Broadcast> {
    const thread = this.storedId(id);
    const own = (await this.exists(id)) ? await this.targetOf(id) : undefined;
    const { kind, name, runnable } = target ?? own ?? this.catalog.find("agents");
    const isSame = own?.runnable === runnable;
    if (own && !isSame && (own.kind !== "agents" || kind !== "agents"))
      throw invalidArgument(
        `Thread "${id}" belongs to "${own.name}" of the ${own.kind}. Use another thread.`,
      );
    // For a new thread too, since a run that was refused may have left one.
    const isDefault = kind === "agents" && runnable === this.catalog.all[0]?.runnable;
    if (!isSame)
      await this.catalog.store.records.write(TARGETS, [[thread, isDefault ? undefined : [kind, name]]]);

    const { metadata } = this.caller;
    const chosen: Runnable = (kind === "agents" && as) || runnable;
    return this.#launch(
      id,
      (live) => chosen.stream(input as never, { ...options, ...live, thread, metadata }),
      options.key,
    );
  }

  /** Carries on a run whose host died. With an aborted `signal`, that ends it. */
  async recover(id: string, { key, ...options }: { key?: string; signal?: AbortSignal }): Promise<void> {
    const { runnable } = await this.targetOf(id);
    const thread = this.storedId(id);
    this.#launch(id, (live) => runnable.resumeStream(thread, undefined, { ...live, ...options }), key);
  }

  async resume(id: string, answers: Answers | undefined, as?: Agent<never, never>): Promise<Broadcast> {
    const { kind, runnable } = await this.targetOf(id);
    const chosen: Runnable = (kind === "agents" && as) || runnable;
    return this.#launch(id, (live) => chosen.resumeStream(this.storedId(id), answers, live));
  }

  /** The run in progress, or else the latest that is still in memory. */
  events(id: string): Broadcast | undefined {
    return this.live.get(this.storedId(id))?.current;
  }

  async cancel(id: string): Promise<void> {
    const thread = this.storedId(id);
    // A Worker may not touch what another request began.
    await this.live
      .get(thread)
      ?.abort()
      .catch(() => {});
    const { runnable } = await this.targetOf(id);
    if (((await runnable.state(thread)) as { status: string }).status !== "running") return;
    // It runs elsewhere, or crashed. Its writer finds the lease gone, and stops.
    for await (const _ of runnable.resumeStream(thread, undefined, {
      takeover: true,
      signal: AbortSignal.abort(),
    }));
  }

  async delete(id: string): Promise<void> {
    const thread = this.storedId(id);
    await this.live
      .get(thread)
      ?.abort()
      .catch(() => {});
    this.live.forget(thread);
    await this.catalog.store.delete(thread);
    await this.catalog.store.records.write(TARGETS, [[thread, undefined]]);
  }

  #launch(id: string, start: (options: object) => AsyncIterable<RunEvent>, key?: string): Broadcast {
    const { context } = this.caller;
    async function* renamed(live: object) {
      for await (const event of start({ context, ...live }))
        yield event.type === "stream_end"
          ? { ...event, result: { ...(event.result as object), thread: id } }
          : event;
    }
    const run = this.live.add(this.storedId(id), renamed, key);
    this.waitUntil(run.ended);
    return run;
  }
}
