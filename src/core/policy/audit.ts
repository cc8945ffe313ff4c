import { getOrCreate } from "../get-or-create.js";
import { readEntries } from "../journal/lease.js";
import { threadNotFound } from "../journal/root-run.js";
import type { Approval } from "../journal/turns.js";
import { type Question, questionsOf } from "../journal/turns.js";
import { questionName, type StoredVerdict, type Verdict } from "../journal/verdicts.js";
import type { Entry, Store } from "../ports/store.js";
import { ASK } from "./rule.js";

/**
 * One entry of `auditTrail()`: a policy's verdict, with its time and place. If the run paused to ask,
 * `answer` is what the person said.
 */
export interface AuditRecord extends Verdict {
  /** When it was decided, in milliseconds since 1970. */
  at: number;
  /** Where in the thread it was decided: "" for an input to the thread's own agent, and otherwise a path. */
  scope: string;
}

/** Returns every decision that policies made in a thread, including its subagents, in order. */
export async function auditTrail(store: Store, thread: string): Promise<AuditRecord[]> {
  const entries = await readEntries(store, thread);
  if (!entries.length) throw threadNotFound(thread);
  return verdictsIn(entries);
}

export function verdictsIn(entries: readonly Entry[]): AuditRecord[] {
  const questions = questionsOf(entries);
  const turns = new Map<string, { count: number }>();
  return entries.flatMap(({ type, scope, at, data }) => {
    const turn = getOrCreate(turns, scope, () => ({ count: 0 }));
    if (type === "run.start") turn.count++;
    if (type !== "verdict") return [];
    const stored = data as unknown as StoredVerdict;
    const { about, held, heldAs, ...verdict } = stored;
    const place = verdict.stage === "request" ? `${scope}/request@${turn.count}` : scope;
    const asked = verdict.decision === ASK && !verdict.answer;
    const answer = asked ? answerTo(stored, place.slice(1), questions) : verdict.answer;
    return [{ at, scope, ...verdict, ...(answer && { answer }) }];
  });
}

function answerTo(verdict: StoredVerdict, place: string, questions: Map<string, Question>) {
  const name = verdict.stage === "toolCall" ? "approval" : questionName(verdict);
  let question = questions.get(`${place}#${name}`);
  // A call whose arguments changed was asked about again, and the last answer is the one that counted.
  for (let again = 1; name === "approval" && questions.has(`${place}#${name}${again}`); again++)
    question = questions.get(`${place}#${name}${again}`);
  return question?.answer as Approval | undefined;
}
