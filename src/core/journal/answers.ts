import { invalidArgument, VictorError } from "../errors.js";
import { isPlainObject, type Json, toJson } from "../json.js";
import type { Answers } from "./program.js";
import type { Question, Turn } from "./turns.js";

/**
 * The answers that are news to the thread. An unknown id throws, and a repeated answer is dropped. Giving
 * no answers at all passes the breakpoints that the turn is paused on.
 */
export function newAnswers(
  answers: Answers | undefined,
  questions: ReadonlyMap<string, Question>,
  turn: Turn,
): [Question, Json][] {
  if (!isPlainObject(answers ?? {})) throw invalidArgument("Give answers as { [id]: answer }.");
  const pending = turn.ending?.pending ?? [];
  const breakpoints = pending.filter((id) => questions.get(id)?.interrupt.kind === "breakpoint");
  const given = answers ? Object.entries(answers) : breakpoints.map((id) => [id, true] as const);

  return given.flatMap(([id, answer]): [Question, Json][] => {
    const question = questions.get(id);
    if (!question) {
      throw new VictorError("unknown_interrupt", `No interrupt has the id "${id}". Pending: [${pending}].`);
    }
    if (question.answer !== undefined) return [];
    const { kind } = question.interrupt;
    const isConsent = kind === "approval" || kind === "policy";
    if (isConsent && !(isPlainObject(answer) && typeof answer.approved === "boolean")) {
      throw invalidArgument(`Answer "${id}" with { approved: true } or { approved: false }.`);
    }
    return [[question, toJson(answer ?? null, "answer") as Json]];
  });
}
