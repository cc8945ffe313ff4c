import { ulid } from "ulid";
import { keyedQueue, sleep, untilAborted, withAbort } from "../async.js";
import { asVictorError, checkCounts, invalidArgument, type VictorError } from "../errors.js";
import { checkChoice } from "../options.js";
import type { Store, ThreadStatus } from "../ports/store.js";
import { eraseNoted, threadNamespace } from "../records/copies.js";
import { runChild } from "./child-run.js";
import { scopeOf } from "./context.js";
import { checkNotForgotten, DefaultStore } from "./default-store.js";
import type { History } from "./entry.js";
import type { Observer } from "./event-stream.js";
import { HandOver, serverStopping } from "./hand-over.js";
import { Journal } from "./journal.js";
import { readEntries } from "./lease.js";
import type { Answers, Program, ResumeOptions } from "./program.js";
import { checkKind, type Request, runRoot, threadNotFound } from "./root-run.js";
import { SCHEDULE_KEY } from "./schedules.js";
import { readRecent } from "./snapshot.js";
import { type Outcome, outcomeOf, type StoredTurn, turnsOf } from "./turns.js";

const QUEUE_POLL_MS = 50;

/** Runs programs on the threads of one store. Agents and graphs each have one. */
export class Runner {
  readonly store: Store;
  readonly #default: DefaultStore | undefined;
  readonly #inOrder = keyedQueue();

  constructor(store: Store | undefined) {
    if (store && !store.lease) throw invalidArgument("`store` is not a store. Did you await openStore()?");
    this.#default = store ? undefined : new DefaultStore();
    this.store = store ?? (this.#default as DefaultStore).store;
  }

  async run<Report>(
    program: Program<Report>,
    request: Request,
    observer?: Observer,
  ): Promise<Outcome & Report> {
    checkRequest(request);
    if (request.parent) return runChild(scopeOf(request.parent), program, request, observer);
    const isNamed = request.thread !== undefined;
    const thread = request.thread ?? this.#default?.newThread() ?? ulid();

    return withAbort([request.signal, observer?.signal], async (controller) => {
      const { signal } = controller;
      const journal = new Journal(this.store, thread, (error) => controller.abort(error));
      let outcome: Outcome = { status: "stopped", reason: "aborted", thread, interrupts: [] };
      let reported: History = { path: "", entries: [] };
      try {
        if (await this.#open(journal, request, isNamed && !!program.fold, signal)) {
          if (isNamed && !journal.length) checkNotForgotten(thread);
          const origin = { runId: observer?.runId ?? "" };
          const { context, imposed: inheritedMiddleware } = request;
          const environment = { signal, origin, listener: observer?.listener, context, inheritedMiddleware };
          const id = await runRoot(journal, program, request, environment);

          const { history } = journal;
          const turn = turnsOf(history).find((turn) => turn.id === id) as StoredTurn;
          outcome = outcomeOf(thread, history, turn) as Outcome;
          reported = { ...history, entries: history.entries.slice(0, turn.to) };
        }
        // It was still in the queue, and nothing of it is stored.
        else if (signal.reason instanceof HandOver) throw serverStopping();
        return { ...outcome, ...(await program.report(reported)) };
      } catch (error) {
        throw asVictorError(error, "run_failed", "The run");
      } finally {
        await journal.close();
        if (journal.failure?.code === "lease_lost") await this.#eraseLateCopies(thread).catch(() => {});
        if (!isNamed && outcome.status !== "paused") await this.#default?.release(thread, journal.length);
      }
    });
  }

  resume<Report>(
    program: Program<Report>,
    thread: string,
    answers: Answers | undefined,
    options: ResumeOptions,
    observer?: Observer,
  ): Promise<Outcome & Report> {
    return this.run(program, { ...options, thread: thread ?? "", answers }, observer);
  }

  /** Reads a thread without taking its lease. */
  async read(
    thread: string,
    kind: string,
    part: "whole" | "recent" = "whole",
  ): Promise<{ history: History; outcome: Outcome<ThreadStatus> }> {
    const history =
      part === "recent"
        ? await readRecent(this.store, thread)
        : { path: "", entries: await readEntries(this.store, thread) };
    const turn = turnsOf(history).at(-1);
    if (!turn) throw threadNotFound(thread);
    checkKind(thread, turn, kind);
    return { history, outcome: outcomeOf(thread, history, turn) };
  }

  /** Queued runs go in the order they came. Returns false if the caller gave up waiting. */
  #open(journal: Journal, request: Request, fromSnapshot: boolean, signal: AbortSignal): Promise<boolean> {
    const tryOpen = async (): Promise<boolean> => {
      try {
        await journal.open(request, fromSnapshot);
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
    // An attempt that is under way may yet take the lease, so it is waited for. The lease then goes back unused.
    return untilAborted(inTurn, signal)
      .catch(() => opening ?? false)
      .then((isOpen) => isOpen && !signal.aborted);
  }

  /** A run whose thread was deleted under it may have copied from it after that. */
  async #eraseLateCopies(thread: string): Promise<void> {
    if (!(await this.store.read(thread, { to: 1 })).length)
      await eraseNoted(this.store, this.store.records, [threadNamespace(thread)]);
  }
}

function checkRequest({ leaseMs, ifBusy, ifPaused, owner, key, thread, parent, isWaking }: Request): void {
  if (`${key}`.startsWith(SCHEDULE_KEY) && !isWaking)
    throw invalidArgument(`A \`key\` may not begin with "${SCHEDULE_KEY}".`);
  if (key !== undefined && thread === undefined && !parent)
    throw invalidArgument(
      "A `key` counts within one thread, so a retry would run again. Give a `thread` too.",
    );
  checkCounts(1, { leaseMs });
  checkChoice("ifBusy", ifBusy, ["throw", "queue"]);
  checkChoice("ifPaused", ifPaused, ["throw", "decline"]);
  if (owner !== undefined && !(typeof owner === "string" && owner))
    throw invalidArgument(`An owner must be text, not ${JSON.stringify(owner)}.`);
}
