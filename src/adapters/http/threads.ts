import { replay } from "../../core/agent/replay.js";
import { claimCall, stopElsewhere } from "../../core/agent/stored/calls.js";
import type { DetailsChange, ThreadSettings } from "../../core/agent/stored/link.js";
import { type StoredThreads, storedThreads } from "../../core/agent/stored/threads.js";
import { deleteThread } from "../../core/erasure/erase.js";
import { invalidArgument } from "../../core/errors.js";
import type { RunEvent } from "../../core/journal/events.js";
import { readEntries } from "../../core/journal/lease.js";
import type { Answers } from "../../core/journal/program.js";
import { threadNotFound } from "../../core/journal/root-run.js";
import { readRecent } from "../../core/journal/snapshot.js";
import {
  type Interrupt,
  type Outcome,
  outcomeOf,
  questionsOf,
  type Served,
  servedIn,
  turnsOf,
} from "../../core/journal/turns.js";
import { storeSignal } from "../../core/journal/wake.js";
import type { Entry } from "../../core/ports/store.js";
import {
  type Caller,
  type Catalog,
  type LiveOptions,
  liveOptionsFor,
  type Offered,
  prefixOf,
} from "../catalog.js";
import { interruptOf, isApproval, permittedAnswers, pinned, shownTo } from "./approvals.js";
import type { Broadcast, Show } from "./broadcast.js";
import { removeOldConversations } from "./conversations.js";
import type { Host } from "./host.js";
import type { LiveRuns } from "./live-runs.js";
import { type Deed, isTrusted, Permissions } from "./roles.js";
import { checkSettings, keepSettings, runnableOf, type Variant, variantOf } from "./settings.js";
import { readTarget, removeOldTargets, writeTarget } from "./targets.js";

interface Start {
  input: unknown;
  key?: string;
  ifBusy?: string;
  ifPaused?: string;
  output?: LiveOptions["output"];
  rewind?: number;
  /** Begins the input with the attachments of the turn that it replaces. */
  keepAttachments?: boolean;
  /** Makes the settings of this run those of the thread. */
  keepSettings?: boolean;
}

/** What a request has besides its caller. */
export interface Visit {
  /** A Worker's bindings. */
  env?: unknown;
  /** Keeps a Worker alive until a run has ended. */
  keep?(work: Promise<unknown>): void;
}

/** The settings that a client chose for one run, or an agent of the route's own making. */
type Choice =
  { settings?: ThreadSettings; agent?: undefined } | { settings?: undefined; agent: Variant["agent"] };

/** One owner's threads, as one caller may use them. Every route goes through here, so no id can name another's. */
export class Threads {
  readonly catalog: Catalog;
  readonly permissions: Permissions;
  readonly stored: StoredThreads;
  readonly #live: LiveRuns;

  constructor(
    readonly host: Host,
    private readonly caller: Caller,
    /** Another than the caller only for staff. */
    readonly owner: string | undefined,
    private readonly visit: Visit = {},
  ) {
    const { catalog, live, authorize } = host;
    this.stored = storedThreads(catalog.store);
    this.catalog = catalog;
    this.permissions = new Permissions(caller, authorize);
    this.#live = live;
  }

  storedId(id: string): string {
    return prefixOf(this) + id;
  }

  async state(id: string) {
    await this.checkRead(id);
    const { runnable, kind, name } = await this.targetOf(id);
    const { metadata, ...state } = (await runnable.state(this.storedId(id))) as Outcome & {
      metadata?: unknown;
    };
    const interrupts = await this.shown(id, state.interrupts);
    const details = await this.stored.details(this.storedId(id));
    return {
      ...state,
      ...details,
      interrupts,
      ...(isTrusted(this.caller) && { metadata }),
      thread: id,
      kind,
      name,
    };
  }

  /** If `live`, it ends where the events of the run in progress begin. */
  async history(id: string) {
    await this.checkRead(id);
    const { entries, status, interrupts } = await this.#read(id);
    const live = status === "running" && (await this.#isLive(id));
    const start = live
      ? entries.findLastIndex(({ scope, type }) => !scope && /^run\.(?:start|resume)$/.test(type))
      : entries.length;
    const events = replay({ path: "", entries: entries.slice(0, start) });
    const last = events.at(-1);
    if (last?.type === "run_end") last.interrupts = await this.shown(id, last.interrupts);
    return { thread: id, status, interrupts: await this.shown(id, interrupts), live, events };
  }

  /** A thread's entries, and what it waits for. A thread that is not there has none. */
  async journal(id: string): Promise<{ entries: readonly Entry[]; interrupts: Interrupt[]; live: boolean }> {
    await this.checkRead(id);
    if (!(await this.exists(id))) return { entries: [], interrupts: [], live: false };
    const { entries, status, interrupts } = await this.#read(id);
    const live = status === "running" && (await this.#isLive(id));
    return { entries, live, interrupts: await this.shown(id, interrupts) };
  }

  /** The run in progress, or else the latest that is still in memory. Pass its events through `showing`. */
  async events(id: string, wantsEnded = true): Promise<Broadcast | undefined> {
    await this.checkRead(id);
    const thread = this.storedId(id);
    // It may have been deleted by other code, or in another process.
    const isGone = this.#live.get(thread)?.isIdle && !(await this.exists(id));
    if (isGone && this.#live.get(thread)?.isIdle) this.#live.erase(thread);
    const { peers } = this.#live;
    const own = this.#live.get(thread);
    // One that is only queued here waits for the run of another server.
    if (!peers || own?.latest || !(await this.exists(id))) return own?.current;
    const isRunning = await this.#isRunning(id);
    // If no server has the run, the question takes a while.
    return ((wantsEnded || isRunning) && (await peers.follow(thread, !isRunning))) || own?.current;
  }

  /** The interrupts as this caller is to see them. */
  shown(id: string, interrupts: readonly Interrupt[]): Promise<Interrupt[]> {
    const { owner, caller, permissions } = this;
    return Promise.all(
      interrupts.map(async (interrupt) => ({
        ...(await shownTo(permissions, { owner, thread: id }, interrupt)),
        id: owner === caller.owner ? interrupt.id : (await pinned(interrupt)).id,
      })),
    );
  }

  showing(id: string): Show {
    return async (event) => {
      if (event.type === "interrupt") return (await this.shown(id, [event]))[0] as RunEvent;
      if (event.type !== "stream_end") return event;
      const result = event.result as Outcome;
      return {
        ...event,
        result: { ...result, thread: id, interrupts: await this.shown(id, result.interrupts) },
      };
    };
  }

  async targetOf(id: string): Promise<Offered> {
    const [kind = "agents", name] = await readTarget(this.catalog.store, this.storedId(id), id);
    if (kind === "agents" && !(await this.exists(id))) throw threadNotFound(id);
    return this.catalog.find(kind, name);
  }

  async exists(id: string): Promise<boolean> {
    return (await this.catalog.store.read(this.storedId(id), { to: 1 })).length > 0;
  }

  checkRead(id: string): Promise<void> {
    return this.#check(id, { action: "read" });
  }

  checkRun(
    id: string,
    { kind, name }: Offered,
    settings?: Variant["settings"],
    rewind?: number,
  ): Promise<void> {
    return this.#check(id, { action: "run", kind, name, settings, ...(rewind !== undefined && { rewind }) });
  }

  /** With no `target`, the thread's own, or for a new thread the default agent. */
  async start(id: string, given: Start, target?: Offered, choice: Choice = {}) {
    const { input, keepAttachments, keepSettings: keeps, ...options } = given;
    const thread = this.storedId(id);
    const variant = choice.agent ? choice : await variantOf(this.host, thread, { given: choice.settings });
    const own = (await this.exists(id)) ? await this.targetOf(id) : undefined;
    const offered = target ?? own ?? this.catalog.find("agents");
    await this.checkRun(id, offered, variant.settings, options.rewind);
    if (options.rewind !== undefined && offered.kind !== "agents")
      throw invalidArgument(
        `Only an agent's messages can be edited, and this thread is of the ${offered.kind}.`,
      );
    if (options.rewind !== undefined) options.ifPaused ??= "decline";
    if (own && own.runnable !== offered.runnable && (own.kind !== "agents" || offered.kind !== "agents"))
      throw invalidArgument(
        `Thread "${id}" belongs to "${own.name}" of the ${own.kind}. Use another thread.`,
      );
    if (options.ifPaused === "decline" && this.permissions.hasHook) {
      const pending = own ? (await this.#read(id)).interrupts : [];
      for (const interrupt of pending) await this.#check(id, { action: "decline", interrupt });
      // A queued run would otherwise decline what is asked meanwhile, which the hook has not seen.
      if (!pending.length) options.ifPaused = "throw";
    }

    if (keepAttachments && options.rewind === undefined)
      throw invalidArgument('"keepAttachments" needs "rewind", the turn whose attachments are kept.');
    const kept = keepAttachments ? await this.stored.attachments(thread, options.rewind as number) : [];

    if (!own) await this.#keepTarget(thread, offered);
    if (keeps && choice.settings) await keepSettings(this.host, thread, choice.settings);
    const runnable = runnableOf(offered, variant);
    const metadata = this.owner === this.caller.owner ? this.caller.metadata : undefined;
    const stream = (live: LiveOptions) =>
      runnable.stream(
        (kept.length ? [kept, input].flat() : input) as never,
        liveOptionsFor(runnable, { ...options, ...live, thread, metadata }),
      );
    return this.#launch(id, (live) => this.#settlingTarget(id, offered, stream(live)), variant, options.key);
  }

  /** With no `answers` it passes the breakpoints, or continues a run that stopped. */
  async resume(id: string, given: Answers | undefined, choice: Choice = {}): Promise<Broadcast> {
    // The result shows the thread, and so would an error about its interrupts.
    await this.checkRead(id);
    const offered = await this.targetOf(id);
    const { entries, interrupts } = await this.#read(id, "recent", given);
    const breakpoints = interrupts.filter(({ kind }) => kind === "breakpoint");
    // The run always gets a list. With none, it would pass a breakpoint that was reached after this check.
    const wanted = given ?? Object.fromEntries(breakpoints.map((interrupt) => [interrupt.id, true]));
    const place = { owner: this.owner, thread: id };
    const answers = await permittedAnswers(this.permissions, place, wanted, questionsOf(entries));
    // An answer goes on with the settings that its question was asked under.
    const [thread, isAnswer] = [this.storedId(id), Object.keys(answers).length > 0];
    const settings =
      isAnswer && !choice.settings
        ? { before: servedIn(thread, entries)?.settings }
        : { given: choice.settings };
    const variant = choice.agent ? choice : await variantOf(this.host, thread, settings);
    const chosen = "given" in settings ? variant.settings : undefined;
    if (!isAnswer || chosen) await this.checkRun(id, offered, chosen);
    // An agent with other settings may not ask at all for what is still open.
    for (const interrupt of chosen ? interrupts : [])
      if (isApproval(interrupt) && !Object.hasOwn(answers, interrupt.id))
        await this.#check(id, { action: "approve", interrupt });

    const runnable = runnableOf(offered, variant);
    const stream = (live: LiveOptions) =>
      runnable.resumeStream(thread, answers, liveOptionsFor(runnable, live));
    return this.#launch(id, stream, variant);
  }

  /** New settings count from the next input. */
  async change(id: string, { title, settings, mark }: DetailsChange): Promise<void> {
    await this.checkRead(id);
    if (!(await this.exists(id))) throw threadNotFound(id);
    const thread = this.storedId(id);
    if (title !== undefined) await this.#check(id, { action: "rename" });
    if (mark) await this.#check(id, { action: "mark" });
    if (settings) {
      await checkSettings(this.host, settings);
      await this.checkRun(id, await this.targetOf(id), settings);
    }
    if (mark) await this.stored.mark(thread, mark, this.caller.name ?? this.caller.owner);
    if (title !== undefined) await this.stored.rename(thread, title);
    if (settings) await keepSettings(this.host, thread, settings);
    this.#live.tell(thread);
  }

  /** Resolves once the signal is stored. The run that it continues does not hold up the sender. */
  async signal(
    id: string,
    { name, value, key }: { name: string; value?: unknown; key?: string },
  ): Promise<void> {
    await this.#check(id, { action: "signal", name });
    if (!(await this.exists(id))) throw threadNotFound(id);
    const reminder = await storeSignal(this.catalog.store, this.storedId(id), name, value, key);
    await this.host.wakeFor?.(reminder, this.visit.env, (work) => this.visit.keep?.(work));
  }

  async cancel(id: string): Promise<void> {
    await this.#check(id, { action: "cancel" });
    const thread = this.storedId(id);
    await this.#stopEverywhere(id);
    await stopElsewhere((await this.targetOf(id)).runnable, thread);
    this.#live.tell(thread);
  }

  /** Whether the client `by` is the one to run the tool that an interrupt asks for. */
  async claim(id: string, given: string, by: string): Promise<boolean> {
    await this.checkRead(id);
    const questions = questionsOf((await this.#read(id, "recent")).entries);
    const interrupt = await interruptOf(given, questions);
    await this.#check(id, { action: "answer", interrupt });
    const isOpen = questions.get(interrupt.id)?.answer === undefined;
    return isOpen && claimCall(this.catalog.store, this.storedId(id), interrupt.id, by);
  }

  /** Stops the runs of a client that has left. */
  abandon(id: string): void {
    void this.#live.abort(this.storedId(id));
  }

  async delete(id: string): Promise<void> {
    await this.#check(id, { action: "delete" });
    const [thread, { store }] = [this.storedId(id), this.catalog];
    await this.#stopEverywhere(id);
    await removeOldTargets(store, [thread]);
    await removeOldConversations(store);
    await deleteThread(store, thread);
    this.#live.erase(thread);
  }

  async #stopEverywhere(id: string): Promise<void> {
    await this.#live.abort(this.storedId(id));
    await this.#live.peers?.stop(this.storedId(id), await this.#isRunning(id));
  }

  /** Whether the events of a running thread can be had here. */
  async #isLive(id: string): Promise<boolean> {
    const thread = this.storedId(id);
    return !!(this.#live.get(thread)?.current ?? (await this.#live.peers?.follow(thread)));
  }

  async #isRunning(id: string): Promise<boolean> {
    const thread = this.storedId(id);
    const running = await this.catalog.store.list({ prefix: thread, status: "running" });
    return running.some((own) => own.thread === thread);
  }

  #check(id: string, deed: Deed): Promise<void> {
    return this.permissions.check({ ...deed, owner: this.owner, thread: id });
  }

  async #read(id: string, part: "whole" | "recent" = "whole", answers?: Answers) {
    const [{ store }, thread] = [this.catalog, this.storedId(id)];
    const history =
      part === "recent"
        ? await readRecent(store, thread, { answers })
        : { path: "", entries: await readEntries(store, thread) };
    const turn = turnsOf(history).at(-1);
    if (!turn) throw threadNotFound(id);
    return { ...outcomeOf(id, history, turn), entries: history.entries };
  }

  /** Only a run that gets its thread decides what that is resumed with. One that is refused leaves no record. */
  async *#settlingTarget(id: string, offered: Offered, events: AsyncIterable<RunEvent>) {
    const [thread, { store, all }] = [this.storedId(id), this.catalog];
    for await (const event of events) {
      if (event.seq === 0 && event.type === "error") {
        if (!(await this.exists(id)) && event.code !== "busy") await writeTarget(store, thread);
      } else if (event.seq === 0 && event.type !== "stream_end" && all.length > 1)
        await this.#keepTarget(thread, offered);
      yield event;
    }
  }

  #keepTarget(thread: string, offered: Offered): Promise<void> {
    const isDefault = offered.kind === "agents" && offered === this.catalog.all[0];
    return writeTarget(this.catalog.store, thread, isDefault ? [] : [offered.kind, offered.name]);
  }

  #launch(
    id: string,
    start: (
      options: LiveOptions & { owner?: string; served?: Served; imposed?: unknown[] },
    ) => AsyncIterable<RunEvent>,
    { agent, settings }: Variant,
    key?: string,
  ): Broadcast {
    const { owner, caller, host, visit } = this;
    const thread = this.storedId(id);
    const hasContext = caller.context !== undefined || undefined;
    // An agent that a route has made for one request cannot be made again.
    const served = agent && !settings ? undefined : { thread, settings, hasContext };
    async function* events(live: LiveOptions) {
      const context = hasContext ? caller.context : await host.context?.(owner, visit.env as never);
      yield* start({ context, ...live, owner, served, imposed: await host.imposedOn?.(thread) });
    }
    const run = this.#live.add(thread, events, key);
    visit.keep?.(run.ended);
    return run;
  }
}
