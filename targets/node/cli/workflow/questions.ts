import type { Answers } from "../../../../src/core/journal/program.js";
import type { Interrupt } from "../../../../src/core/journal/turns.js";
import { isPlainObject } from "../../../../src/core/json.js";
import { asText } from "../../../../src/core/workflows/expression/values.js";
import type { HumanQuestion } from "../../../../src/core/workflows/index.js";
import { answerAll, askUser, needsConsent, showPreview } from "../approvals.js";
import { usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { ask, keyboard } from "../keyboard.js";
import { note, printable } from "../terminal.js";

/** A `hitl` node's question, or else whatever a handler gave to `ctx.interrupt`. */
function questionOf({ value }: Interrupt): Partial<HumanQuestion> {
  return isPlainObject(value) && "prompt" in value && "node" in value
    ? (value as Partial<HumanQuestion>)
    : { prompt: asText(value) };
}

/** A choice may be given by its number, unless that is itself a choice. */
function answerTo({ choices }: Partial<HumanQuestion>, typed: string): string {
  return (/^\d+$/.test(typed) && !choices?.includes(typed) && choices?.[Number(typed) - 1]) || typed;
}

/** What the flags of `workflow resume` answer. `--answer` is for the first question that was shown. */
export function answersFrom(
  { answer, approve, decline }: Flags,
  interrupts: Interrupt[],
): Answers | undefined {
  if ([answer, approve, decline].filter(Boolean).length > 1) {
    throw usageError("Give only one of --answer, --approve and --decline.");
  }
  if (answer === undefined && !approve && !decline) return undefined;
  const approvals = answer === undefined ? answerAll(interrupts, !decline) : {};
  if (Object.keys(approvals).length) return approvals;
  const first = interrupts.find(({ kind }) => !kind);
  if (!first) throw usageError("The thread waits for no such answer. Resume it without the flag.");
  return { [first.id]: answer === undefined ? !decline : answerTo(questionOf(first), answer) };
}

/** Shows what the run waits for, and returns the answers that were given. `--yes` covers tool calls only. */
export async function askPerson(interrupts: Interrupt[], flags: Flags): Promise<Answers> {
  const calls = interrupts.filter(({ kind }) => kind === "approval");
  if (flags.yes && calls.length) return answerAll(calls, true);
  if (interrupts.some(needsConsent)) return (await askUser(interrupts.filter(needsConsent))) ?? {};

  const input = keyboard();
  const answers: Record<string, string> = {};
  for (const interrupt of interrupts) {
    if (interrupt.kind) {
      showPreview(interrupt);
      continue;
    }
    const question = questionOf(interrupt);
    show(question);
    if (!input) continue;
    const typed = await ask(input, printable(promptOf(question)));
    if (typed === undefined) break;
    answers[interrupt.id] = answerTo(question, typed);
  }
  return answers;
}

function show({ prompt = "", context = {}, choices = [], expiresAt, problem }: Partial<HumanQuestion>): void {
  for (const line of prompt.split("\n")) note(`  │ ${line}`, "bold");
  for (const [key, value] of Object.entries(context)) note(`  │ ${key}: ${asText(value)}`);
  for (const [index, choice] of choices.entries()) note(`  │ ${index + 1}. ${choice}`);
  if (expiresAt) {
    const localTime = new Date(expiresAt).toLocaleString("sv", { timeZoneName: "short" }); // Sweden writes ISO dates
    note(
      `  │ ${Date.parse(expiresAt) < Date.now() ? "The time to answer ended at" : "Answer by"} ${localTime}.`,
    );
  }
  if (problem) note(`  ${problem}`, "yellow");
}

function promptOf({ type = "input", choices, default: fallback }: Partial<HumanQuestion>): string {
  const kind = choices ? "Choose" : type === "input" || type === "choice" ? "Answer" : "Approve? [y/n]";
  return `  ${kind}${fallback === undefined ? "" : ` (Enter for ${asText(fallback)})`}: `;
}
