import { ulid } from "ulid";
import { untilAborted } from "../async.js";
import { asVictorError, invalidArgument, VictorError } from "../errors.js";
import { toOptionalJson } from "../json.js";
import { noteOwner } from "../records/owners.js";
import { type Answered, answerEvent, newAnswers } from "./answers.js";
import { heldElsewhere, isElsewhere } from "./elsewhere.js";
import type { Draft, History } from "./entry.js";
import { HandOver } from "./hand-over.js";
import type { Journal } from "./journal.js";
import type { Answers, Program, StartOptions } from "./program.js";
import { scheduleIn, schedulesIn } from "./schedules.js";
import { type Environment, Halt, Pause, type Run, Scope } from "./scope.js";
import { saveSnapshot } from "./snapshot.js";
import { throwStoreFailure } from "./store-failures.js";
import {
  awaitedOf,
  type Ending,
  isOpen,
  type Opening,
  type Question,
  questionsOf,
  type StopReason,
  type StoredTurn,
  turnsOf,
} from "./turns.js";
import { dueAmong, remindAt, removeTakenSignals } from "./waits.js";

/** How long tools and nodes get to wind down after an abort. What they return in that time is stored. */
const ABORT_GRACE_MS = 250;

export interface Request extends StartOptions {
  answers?: Answers;
}

/** The turn to work on, and the entries that open or reopen it. With none, there is nothing to do. */
interface Plan {
  turn: Opening;
  drafts: Draft[];
}

export function threadNotFound(thread: string): VictorError {
  return new VictorError("thread_not_found", `There is no thread "${thread}" in this store.`);
}

export function checkKind(thread: string, turn: Opening | undefined, kind: string): void {
  if (turn && turn.kind !== kind) {
    throw invalidArgument(
      `Thread "${thread}" is of the kind "${turn.kind}", not "${kind}". Use another thread.`,
    );
  }
}

/** Starts, continues or merely finds a turn of an open thread. Returns the turn's id once it has ended. */
export async function runRoot(
  journal: Journal,
  program: Program<unknown>,
  request: Request,
  environment: Omit<Environment, "metadata">,
): Promise<string> {
  const { history } = journal;
  const turns = turnsOf(history);
  const last = turns.at(-1);
  checkKind(journal.thread, last, program.kind);
  const owner = ownerOf(journal.thread, request, last);
  if (program.delivered?.() && last) return last.id;

  const questions = questionsOf(history.entries, journal.kept);
  const seen = request.key === undefined ? undefined : turns.find(({ key }) => key === request.key);
  let plan: Plan;
  if (seen) plan = { turn: seen, drafts: seen === last && wasCutShort(seen) ? [["run.resume", {}]] : [] };
  else if (program.begin) plan = planStart(journal.thread, program.kind, request, last);
  else if (last) plan = await planResume(journal, request, questions, last);
  else throw threadNotFound(journal.thread);

  const { drafts } = plan;
  const turn = { ...plan.turn, owner };
  const isTaken =
    !!last &&
    (drafts.length > 0 || !!request.takeover) &&
    needsHolder(history, last, plan) &&
    (await isElsewhere(journal.store, journal.thread, history));
  if (isTaken && !request.takeover) throw heldElsewhere(journal.thread);
  // It has nothing to do but pause again, which makes the thread this device's.
  if (isTaken && !drafts.length && turn.id === last.id && isOpen(last)) drafts.push(["run.resume", {}]);
  if (!drafts.length) {
    await settleHeld(journal);
    return turn.id;
  }
  const run = {
    journal,
    turn,
    questions,
    pending: new Set<string>(),
    locals: new Map(),
    checkInput: program.checkInput,
  };
  const scope = new Scope(run, { ...environment, metadata: turn.metadata });
  const opening = program.begin && !seen ? await program.begin(history, scope) : undefined;
  if (!opening) program.check?.(history);

  if (owner !== undefined && last?.owner === undefined)
    await noteOwner(journal.store, journal.thread, owner).catch(throwStoreFailure);
  for (const [type, data] of [...drafts, ...(opening ?? [])])
    scope.write(type, type.startsWith("run.") ? { ...data, served: request.served } : data);
  for (const [type, data] of drafts)
    if (type === "answer") scope.emit(answerEvent(data as Answered, questions));
  if (opening) program.announce?.(scope, opening);
  scope.keepLocal(request.localOnly);
  if (request.isTrial && !journal.trial) scope.write("trial", { id: ulid() });
  journal.setStatus("running");
  await finish(scope, program, !!request.served);
  return turn.id;
}

function ownerOf(thread: string, { owner }: Request, last: StoredTurn | undefined): string | undefined {
  if (owner === undefined || last?.owner === undefined || owner === last.owner) return owner ?? last?.owner;
  throw new VictorError("forbidden", `Thread "${thread}" belongs to another owner.`);
}

/** Whether this run could do what the device that last wrote the thread may do too. */
function needsHolder({ entries }: History, last: StoredTurn, plan: Plan): boolean {
  if (isOpen(last)) return true;
  return plan.turn.id === last.id && entries.slice(last.from).some(({ type }) => type === "interrupt");
}

function wasCutShort({ ending }: StoredTurn): boolean {
  return !ending || ending.status === "failed" || ending.reason === "aborted";
}

function planStart(thread: string, kind: string, request: Request, last: StoredTurn | undefined): Plan {
  if (last?.ending?.status === "paused" && request.ifPaused !== "decline") {
    throw new VictorError(
      "thread_paused",
      `Thread "${thread}" waits for an answer, a time or a signal. Resume it, or pass ifPaused: "decline".`,
    );
  }
  const metadata = toOptionalJson(request.metadata, "metadata") ?? last?.metadata;
  const { key, team = last?.team, owner = last?.owner } = request;
  const turn = { kind, id: ulid(), key, metadata, team, owner };
  return { turn, drafts: [["run.start", turn]] };
}

async function planResume(
  { store, thread }: Journal,
  { answers, isWaking }: Request,
  questions: Map<string, Question>,
  turn: StoredTurn,
): Promise<Plan> {
  const news = newAnswers(answers, questions, turn);
  const { status, pending = [] } = turn.ending ?? {};
  const onlyRepeats = !news.length && Object.keys(answers ?? {}).length > 0;
  const settled =
    status === "paused"
      ? !news.length && !(await dueAmong(store, thread, awaitedOf(pending, questions).waits ?? [], questions))
      : status === "done" || (status === "stopped" && onlyRepeats) || (status && isWaking);
  if (settled) return { turn, drafts: [] };

  const drafts: Draft[] = [["run.resume", {}]];
  for (const [question, value] of news) {
    question.answer = value;
    drafts.push(["answer", { id: question.interrupt.id, value }]);
  }
  return { turn, drafts };
}

export function endingOf(reason: StopReason | undefined): Ending {
  return reason ? { status: "stopped", reason } : { status: "done" };
}

/** Erases the values that were held for turns that nothing can continue. */
async function settleHeld(journal: Journal): Promise<void> {
  if (!journal.holdsValues) return;
  const { from, to, ending } = turnsOf(journal.history).at(-1) as StoredTurn;
  await journal.dropHeld(ending?.status === "done" || ending?.reason === "denied" ? to : from);
}

async function tidy(run: Run, { fold }: Program<unknown>): Promise<void> {
  const { store, thread, history } = run.journal;
  await removeTakenSignals(run);
  if (fold) await saveSnapshot(store, thread, history, fold);
}

/** Runs the program to its end, whatever that is, and stores the end with the release of the lease. */
async function finish(scope: Scope, program: Program<unknown>, isServed: boolean): Promise<void> {
  const { journal, pending, questions } = scope.run;
  let ending: Ending;
  let failure: VictorError | undefined;
  try {
    ending = endingOf(await untilAborted(program.advance(scope), scope.signal, ABORT_GRACE_MS));
  } catch (error) {
    if (isServed && scope.signal.reason instanceof HandOver) {
      scope.close();
      await journal.commit();
      throw scope.signal.reason;
    }
    if (scope.signal.aborted) ending = endingOf("aborted");
    else if (error instanceof Halt) ending = endingOf(error.reason);
    else if (error instanceof Pause) ending = { status: "paused", pending: [...pending] };
    else {
      failure = asVictorError(error, "run_failed", "The run");
      ending = { status: "failed", error: { code: failure.code, message: failure.message } };
    }
  }
  // While the lease is held, so that a deletion cannot come before it. If it fails, the next run reads more.
  if (!scope.signal.aborted) await tidy(scope.run, program).catch(() => {});
  try {
    const [next] = ending.status === "paused" ? [] : schedulesIn(journal.kept, journal.history.entries);
    // Its reminder was dropped if it came due while the thread was paused.
    if (next && scheduleIn(next).at <= Date.now()) await remindAt(scope, Date.now());
    if (journal.failure) throw journal.failure;
    scope.write("run.end", ending);
    for (const interrupt of awaitedOf(ending.pending ?? [], questions).interrupts)
      scope.emit({ type: "interrupt", ...interrupt });
  } finally {
    scope.close();
  }
  journal.setStatus(ending.status);
  await journal.commit();
  await settleHeld(journal);
  if (failure) throw failure;
}
