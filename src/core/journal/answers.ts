import { invalidArgument, VictorError } from "../errors.js";
import { canonicalJson, isPlainObject, type Json, toJson } from "../json.js";
import { checkOptions } from "../options.js";
import type { Progress } from "./events.js";
import type { Answers } from "./program.js";
import { type Approval, type Interrupt, isWait, type Question, type StoredTurn } from "./turns.js";

/**
 * The answers that are news to the thread. An answer that was given before is dropped, and one that nothing
 * waits for throws. Giving no answers at all passes the breakpoints that the turn is paused on.
 */
export function newAnswers(
  answers: Answers | undefined,
  questions: ReadonlyMap<string, Question>,
  turn: StoredTurn,
): [Question, Json][] {
  if (!isPlainObject(answers ?? {})) throw invalidArgument("Give answers as { [id]: answer }.");
  const pending = turn.ending?.pending ?? [];
  const breakpoints = pending.filter((id) => questions.get(id)?.interrupt.kind === "breakpoint");
  const given = answers ? Object.entries(answers) : breakpoints.map((id) => [id, true] as const);

  return given.flatMap(([id, value]): [Question, Json][] => {
    const question = questions.get(id);
    if (!question) {
      throw new VictorError("unknown_interrupt", `No interrupt has the id "${id}". Pending: [${pending}].`);
    }
    const answer = checkedAnswer(question.interrupt, value);
    if (question.answer === undefined) {
      if (isAwaited(question, turn)) return [[question, answer]];
      throw tooLate(id, "is closed, since the thread has gone on without an answer");
    }
    if (decisionIn(question.interrupt, question.answer) === decisionIn(question.interrupt, answer)) return [];
    throw tooLate(id, "has another answer already");
  });
}

const isConsent = ({ kind }: Interrupt) => kind === "approval" || kind === "policy";

function checkedAnswer(interrupt: Interrupt, answer: unknown): Json {
  if (isWait(interrupt))
    throw invalidArgument(
      `"${interrupt.id}" waits for a time or a signal, and takes no answer. Use signal() or wake().`,
    );
  if (isConsent(interrupt)) {
    if (!(isPlainObject(answer) && typeof answer.approved === "boolean"))
      throw invalidArgument(`Answer "${interrupt.id}" with { approved: true } or { approved: false }.`);
    checkOptions(
      "An approval",
      answer as unknown as Approval,
      ["approved", "reason", "args", "output", "by"],
      {
        arguments: 'Did you mean "args"?',
        input: 'Other arguments go in "args".',
      },
    );
    const isNode = interrupt.kind === "approval" && interrupt.value.isNode;
    if (isNode && !isPlainObject(answer.output ?? {}))
      throw invalidArgument("The output for a node is an object with the keys that change.");
    if ((interrupt.kind === "policy" || isNode) && answer.args !== undefined)
      throw invalidArgument(`"${interrupt.id}" is no tool call, so its answer takes no args.`);
    if (answer.output !== undefined && !(interrupt.kind === "approval" && interrupt.value.isTrial))
      throw invalidArgument("Only in a fork from the inspector can an approval give the call's output.");
  }
  return toJson(answer ?? null, "answer") as Json;
}

/** A turn that crashed, failed or stopped has no list of what is pending, and goes on to all of its questions. */
function isAwaited({ interrupt, position }: Question, { from, ending }: StoredTurn): boolean {
  if (ending?.status === "paused") return !!ending.pending?.includes(interrupt.id);
  return position >= from && ending?.status !== "done";
}

/** Two people who approve the same call have given the same answer, and so has any that passes a breakpoint. */
function decisionIn(interrupt: Interrupt, answer: Json): string {
  if (interrupt.kind === "breakpoint") return "";
  const { approved, args, output } = (answer ?? {}) as unknown as Approval;
  return canonicalJson(isConsent(interrupt) ? { approved, args, output } : answer);
}

function tooLate(id: string, why: string): VictorError {
  return new VictorError("interrupt_closed", `Interrupt "${id}" ${why}. This answer was not used.`);
}

/** The data of `answer`. */
export type Answered = { id: string; value: Json };

/** Of a consent it tells the decision. The answer to any other question stays off the stream. */
export function answerEvent(
  { id, value }: Answered,
  questions: ReadonlyMap<string, Question>,
): Extract<Progress, { type: "answer" }> {
  const interrupt = questions.get(id)?.interrupt;
  if (!interrupt || !isConsent(interrupt)) return { type: "answer", id };
  const { approved, args } = value as unknown as Approval;
  return { type: "answer", id, approved, ...(args !== undefined && { args }) };
}
