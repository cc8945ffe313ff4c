import { keyedQueue, sleep, untilAborted, withAbort } from "../async.js";
import { asVictorError, checkCounts, invalidArgument, type VictorError } from "../errors.js";
import type { Store, ThreadStatus } from "../ports/store.js";
import { ulid } from "../ulid.js";
import { runChild } from "./child-run.js";
import { scopeOf } from "./context.js";
import type { Entry, History } from "./entry.js";
import type { Observer } from "./event-stream.js";
import { Journal } from "./journal.js";
import { readEntries } from "./lease.js";
import { memoryStore } from "./memory-store.js";
import type { Answers, Program, ResumeOptions } from "./program.js";
import { checkKind, type Request, runRoot, threadNotFound } from "./root-run.js";
import { type Outcome, outcomeOf, type Turn, turnsOf } from "./turns.js";

const QUEUE_POLL_MS = 50;
/** With no store, the oldest threads that nobody named go once all such have this many entries. */
const UNNAMED_ENTRIES_KEPT = 10_000;

/** Runs programs on the threads of one store. Agents and graphs each have one. */
export class Runner {
  readonly store: Store;
  /** The length of each disposable thread, oldest first. */
  readonly #unnamed: Map<string, number> | undefined;
  #unnamedEntries = 0;
  readonly #inOrder = keyedQueue();

  constructor(store: Store | undefined) {
    if (store && !store.lease) throw invalidArgument("`store` is not a store. Did you await openStore()?");
    this.store = store ?? memoryStore();
    this.#unnamed = store ? undefined : new Map();
  }

  async run<Report>(
    program: Program<Report>,
    request: Request,
    observer?: Observer,
  ): Promise<Outcome & Report> {
    if (request.parent) return runChild(scopeOf(request.parent), program, request, observer);
    checkCounts(1, { leaseMs: request.leaseMs });
    const thread = request.thread ?? ulid();
    this.#unlist(thread);

    return withAbort([request.signal, observer?.signal], async (controller) => {
      const { signal } = controller;
      const journal = new Journal(this.store, thread, (error) => controller.abort(error));
      let outcome: Outcome = { status: "stopped", reason: "aborted", thread, interrupts: [] };
      let entries: readonly Entry[] = [];
      try {
        if (await this.#open(journal, request, signal)) {
          const origin = { runId: observer?.runId ?? "" };
          const heritage = { signal, origin, listener: observer?.listener, context: request.context };
          const id = await runRoot(journal, program, request, heritage);

          const history = { path: "", entries: journal.under("") };
          const turn = turnsOf(history).find((turn) => turn.id === id) as Turn;
          outcome = outcomeOf(thread, history, turn) as Outcome;
          entries = history.entries.slice(0, turn.to);
        }
        return { ...outcome, ...(await program.report({ path: "", entries })) };
      } catch (error) {
        throw asVictorError(error, "run_failed", "The run");
      } finally {
        await journal.close();
        if (request.thread === undefined && outcome.status !== "paused")
          this.#markDisposable(thread, journal.under("").length);
      }
    });
  }

  resume<Report>(
    program: Program<Report>,
    thread: string,
    answers: Answers | undefined,
    { signal, context, takeover, leaseMs, ifBusy }: ResumeOptions,
    observer?: Observer,
  ): Promise<Outcome & Report> {
    return this.run(
      program,
      { thread: thread ?? "", answers, signal, context, takeover, leaseMs, ifBusy },
      observer,
    );
  }

  /** Reads a thread without taking its lease. */
  async read(thread: string, kind: string): Promise<{ history: History; outcome: Outcome<ThreadStatus> }> {
    const history = { path: "", entries: await readEntries(this.store, thread) };
    const turn = turnsOf(history).at(-1);
    if (!turn) throw threadNotFound(thread);
    checkKind(thread, turn, kind);
    return { history, outcome: outcomeOf(thread, history, turn) };
  }

  /** Queued runs go in the order they came. Returns false if the caller gave up waiting. */
  #open(journal: Journal, request: Request, signal: AbortSignal): Promise<boolean> {
    const tryOpen = async (): Promise<boolean> => {
      try {
        await journal.open(request);
        return true;
      } catch (error) {
        if (request.ifBusy !== "queue" || (error as VictorError).code !== "busy") throw error;
        return sleep(QUEUE_POLL_MS, signal).then(tryOpen, () => false);
      }
    };
    if (request.ifBusy !== "queue") return tryOpen();

    let opening: Promise<boolean> | undefined;
    const inTurn = this.#inOrder(journal.thread, async () => {
      if (!signal.aborted) opening = tryOpen();
      return opening ?? false;
    });
    // An attempt that is under way may yet take the lease, so it is waited for.
    return untilAborted(inTurn, signal).catch(() => opening ?? false);
  }

  #markDisposable(thread: string, length: number): void {
    if (!this.#unnamed) return;
    for (const oldest of this.#unnamed.keys()) {
      if (this.#unnamedEntries + length <= UNNAMED_ENTRIES_KEPT) break;
      this.#unlist(oldest);
      void this.store.delete(oldest);
    }
    this.#unnamed.set(thread, length);
    this.#unnamedEntries += length;
  }

  #unlist(thread: string): void {
    this.#unnamedEntries -= this.#unnamed?.get(thread) ?? 0;
    this.#unnamed?.delete(thread);
  }
}
