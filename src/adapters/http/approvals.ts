// What an answer to an interrupt amounts to, and what a caller is shown of one.

import { digestOf } from "../../core/digest.js";
import { invalidArgument, VictorError } from "../../core/errors.js";
import type { Answers } from "../../core/journal/program.js";
import type { Interrupt, Question } from "../../core/journal/turns.js";
import { isPlainObject } from "../../core/json.js";
import { promptOf } from "../../core/view/prompts.js";
import type { Deed, Permissions } from "./roles.js";

type Place = Pick<Deed, "owner" | "thread">;

const REFUSAL = /^\s*(?:false|no?|reject|deny|decline)\s*$/i;
const PINNED = /^(.+)@([\w+/]{24})$/s;

/** Whether answering it lets something go ahead. Any other interrupt is a plain question. */
export function isApproval(interrupt: Interrupt): boolean {
  const { type, isGate = false } = promptOf(interrupt);
  return type === "approval" || isGate;
}

/** Only a clear no counts. An empty answer, for one, makes a workflow take its node's default. */
function isRefusal(answer: unknown): boolean {
  if (isPlainObject(answer)) return answer.approved === false;
  return answer === false || (typeof answer === "string" && REFUSAL.test(answer));
}

/**
 * The interrupt with a digest of its value in its id. An owner can delete a thread and begin one of the same
 * name, whose interrupts have the same ids. An answer to this id then fits none of them.
 */
export async function pinned(interrupt: Interrupt): Promise<Interrupt> {
  return { ...interrupt, id: `${interrupt.id}@${await digestOf(interrupt.value)}` };
}

/** A result or a reply that a policy holds back is shown only to whoever may release it. */
export async function shownTo(permissions: Permissions, place: Place, interrupt: Interrupt) {
  if (interrupt.kind !== "policy" || !["toolResult", "response"].includes(interrupt.value.stage))
    return interrupt;
  if (await permissions.allows({ ...place, action: "approve", interrupt, answer: { approved: true } }))
    return interrupt;
  return { ...interrupt, value: { ...interrupt.value, preview: undefined } };
}

/** Throws unless the caller may give every one of the answers. Returns them as they are to be stored. */
export async function permittedAnswers(
  permissions: Permissions,
  place: Place,
  answers: Answers,
  questions: ReadonlyMap<string, Question>,
): Promise<Answers> {
  const permitted: [string, unknown][] = [];
  for (const [id, answer] of Object.entries(answers)) {
    const interrupt = await interruptOf(id, questions);
    const deed = { ...place, interrupt, answer };
    if (!isApproval(interrupt)) {
      await permissions.check({ ...deed, action: "answer" });
      permitted.push([interrupt.id, answer]);
      continue;
    }
    await permissions.check({ ...deed, action: isRefusal(answer) ? "decline" : "approve" });
    if (isPlainObject(answer) && (answer.args !== undefined || answer.output !== undefined))
      await permissions.check({ ...deed, action: "edit" });
    if (interrupt.kind === "breakpoint" && isRefusal(answer))
      throw invalidArgument(
        `Any answer passes the breakpoint "${id}". To decline it, leave it, or send new input with ifPaused: "decline".`,
      );
    permitted.push([interrupt.id, signed(interrupt, answer, permissions)]);
  }
  return Object.fromEntries(permitted);
}

/** An id that is not known yet is refused here, since it could be asked before the run sees the answer. */
export async function interruptOf(id: string, questions: ReadonlyMap<string, Question>): Promise<Interrupt> {
  const [, plain = id] = questions.has(id) ? [] : (PINNED.exec(id) ?? []);
  const interrupt = questions.get(plain)?.interrupt;
  if (!interrupt)
    throw new VictorError(
      "unknown_interrupt",
      `No interrupt has the id "${id}". Read the thread for its ids.`,
    );
  if (plain === id || (await pinned(interrupt)).id === id) return interrupt;
  throw new VictorError(
    "interrupt_closed",
    `Interrupt "${plain}" is no longer what you were shown. This answer was not used. Read the thread again.`,
  );
}

/** The answer with who gave it, where its form has room for that. */
function signed(interrupt: Interrupt, answer: unknown, { caller }: Permissions): unknown {
  const by = caller.name ?? caller.owner;
  if (isPlainObject(answer) && answer.by !== undefined && answer.by !== by)
    throw invalidArgument(
      'An answer cannot set "by". The server takes it from the `name` that `auth` returns.',
    );
  if (by === undefined) return answer;
  if (isPlainObject(answer)) return { ...answer, by };
  const isConsent = interrupt.kind === "approval" || interrupt.kind === "policy";
  return typeof answer === "boolean" && !isConsent ? { approved: answer, by } : answer;
}
