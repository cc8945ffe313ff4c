// Middleware sees an input before it is stored, so that what it redacts or denies never reaches the store.
import { invalidArgument } from "../errors.js";
import { type Draft, dataOf } from "../journal/entry.js";
import { Halt, type Scope } from "../journal/scope.js";
import { latestTurnOf } from "../journal/turns.js";
import { outcomeOf, type StoredVerdict } from "../journal/verdicts.js";
import type { JsonObject } from "../json.js";
import { checkOptions } from "../options.js";
import { textOf, type UserPart } from "../ports/message.js";
import type { InputContext, Middleware } from "./middleware.js";
import { isApproved, type Judgement, verdictOf } from "./review.js";
import type { InputData } from "./session.js";
import type { Turn } from "./turn.js";

const REVIEW_KEYS = ["parts", "decision", "reason", "policy", "findings", "answer"] as const;

/** What the `input` hooks have made of an input. */
export interface Admission {
  /** Their verdicts, and last the input as it is to be stored. */
  drafts: Draft[];
  /** Whether the model may read it now. */
  passes: boolean;
}

export function inputContextOf({ run, environment }: Scope): InputContext {
  const { signal, context, metadata } = environment;
  return { signal, context, metadata, thread: run.journal.thread, owner: run.turn.owner };
}

export async function admit(
  given: readonly UserPart[],
  output: JsonObject | undefined,
  middleware: readonly Middleware[],
  ctx: InputContext,
): Promise<Admission> {
  let parts = given;
  const verdicts: StoredVerdict[] = [];
  const came = (outcome: string) => verdicts.some((verdict) => outcomeOf(verdict) === outcome);

  for (const [index, own] of middleware.filter(({ input }) => input).entries()) {
    const said = await own.input?.(parts, ctx);
    if (said === undefined) continue;
    // `false`, or a key of another name, would be a refusal or a redaction that is lost.
    if (typeof said !== "object" || !said || Array.isArray(said))
      throw invalidArgument("An input hook returns nothing, or an object with `parts`, `decision` or both.");
    checkOptions("What an input hook returned", said, REVIEW_KEYS);
    parts = checkedParts(said.parts ?? parts);
    const { policy = `input-${index + 1}` } = said;
    if (said.decision !== undefined || said.reason !== undefined)
      verdicts.push(verdictOf({ policy, stage: "request" }, said as Judgement));
    if (came("deny")) break;
  }

  const passes = !came("deny") && !came("ask");
  const input: InputData = {
    parts: passes ? parts : [],
    output,
    held: passes || came("deny") ? undefined : parts,
  };
  return {
    drafts: [...verdicts.map((verdict): Draft => ["verdict", verdict]), ["agent.input", input]],
    passes,
  };
}

function checkedParts(parts: readonly UserPart[]): readonly UserPart[] {
  const isPart = (part: UserPart) =>
    part?.type === "text" ? typeof part.text === "string" : typeof part?.mediaType === "string";
  if (Array.isArray(parts) && parts.length && parts.every(isPart)) return parts;
  throw invalidArgument(
    'An input hook\'s `parts` is a list such as [{ type: "text", text }], and not empty.',
  );
}

/** Adds an input that was held back to the conversation, or else stops or pauses the run. */
export function releaseInput(turn: Turn): void {
  if (!turn.session.turn.isInputWithheld) return;
  const own = latestTurnOf(turn.scope);
  const { held, output, isScheduled } = dataOf<InputData>(own, "agent.input")[0] as InputData;
  if (!held) throw new Halt("denied");
  // Each turn asks in a scope of its own, or an answer would cover the next input too.
  const asking = turn.child(`request@${turn.session.runs}`);
  for (const verdict of dataOf<StoredVerdict>(own, "verdict"))
    if (outcomeOf(verdict) === "ask" && !isApproved(asking, verdict, textOf(held))) throw new Halt("denied");
  turn.addInput([["agent.input", { parts: held, output, isScheduled }]]);
}
