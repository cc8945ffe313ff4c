// Approvals and questions in a terminal, for agents, workflows and teams alike.

import { messageOf } from "../../../src/core/errors.js";
import type { Answers } from "../../../src/core/journal/program.js";
import type { Interrupt, Outcome } from "../../../src/core/journal/turns.js";
import {
  answersTo,
  describeWaits,
  type Prompt,
  promptOf,
  type Reply,
} from "../../../src/core/view/prompts.js";
import { asText } from "../../../src/core/workflows/expression/values.js";
import { type Allowance, allow, allowancesIn, covers, labelOf, offerFor } from "./allowed.js";
import { usageError } from "./exit.js";
import type { Flags } from "./flags.js";
import { ask, keyboard } from "./keyboard.js";
import { note, printable, type Style } from "./terminal.js";

export const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

type Replies = Record<string, Reply>;
type Show = (line: string, style?: Style) => void;

const replyToAll = (prompts: readonly Prompt[], reply: Reply): Replies =>
  Object.fromEntries(prompts.map(({ interrupt }) => [interrupt.id, reply]));

/** Shows what would happen, in full: nobody should approve what they were not shown. */
export function showPrompt(
  { reason, details, isDiff, choices = [], expiresAt }: Prompt,
  show: Show = note,
): void {
  if (reason) show(`  │ ${reason}`, "yellow");
  for (const line of details.trimEnd().split("\n"))
    show(`  │ ${line}`, isDiff ? DIFF_STYLES[line.charAt(0)] : "bold");
  for (const [index, choice] of choices.entries()) show(`  │ ${index + 1}. ${choice}`);
  if (!expiresAt) return;
  const localTime = new Date(expiresAt).toLocaleString("sv", { dateStyle: "short", timeStyle: "long" }); // Sweden writes ISO dates
  show(
    `  │ ${Date.parse(expiresAt) < Date.now() ? "The time to answer ended at" : "Answer by"} ${localTime}.`,
  );
}

function inputLineOf(
  { type, title, isGate, choices, default: fallback }: Prompt,
  offersAlways: boolean,
): string {
  if (type === "approval") return `${title} [y/N${offersAlways ? "/a" : ""}, or say what to do instead] `;
  const kind = choices ? "Choose" : isGate ? "Approve? [y/n]" : "Answer";
  return `${kind}${fallback === undefined ? "" : ` (Enter for ${asText(fallback)})`}: `;
}

/** Approves the calls that the user has allowed for good. The others are asked about after those have run. */
export async function alwaysAllowed(prompts: readonly Prompt[]): Promise<Replies | undefined> {
  const allowances = prompts.some(({ type }) => type === "approval") ? await allowancesIn() : [];
  const covered = prompts.filter((prompt) => covers(allowances, prompt));
  return covered.length ? replyToAll(covered, { approved: true, by: "always allowed" }) : undefined;
}

/** Asks one after another. If the person leaves, which `read` tells by returning nothing, no reply counts. */
export async function askEach(
  prompts: readonly Prompt[],
  show: Show,
  read: (inputLine: string) => Promise<string | undefined>,
): Promise<Replies | undefined> {
  const replies: Replies = {};
  const added: Allowance[] = [];
  for (const prompt of prompts) {
    replies[prompt.interrupt.id] = true;
    if (covers(added, prompt)) continue;
    showPrompt(prompt, show);
    const offer = offerFor(prompt);
    if (offer) show(`  a always allows ${labelOf(offer)}`, "dim");
    const typed = await read(printable(inputLineOf(prompt, !!offer)));
    if (typed === undefined) return undefined;
    if (offer && /^a(?:lways)?$/i.test(typed.trim())) added.push(offer);
    else replies[prompt.interrupt.id] = typed;
  }
  for (const allowance of added)
    await allow(allowance).catch((error) => show(`That holds only this time. ${messageOf(error)}`, "yellow"));
  return replies;
}

/** Asks at the keyboard, or only shows what is asked if nobody is there. `--yes` covers tool calls and nothing else. */
export async function askUser(prompts: readonly Prompt[], { yes }: Flags): Promise<Replies | undefined> {
  const calls = prompts.filter(({ interrupt }) => interrupt.kind === "approval");
  if (yes && calls.length) return replyToAll(calls, true);
  const allowed = await alwaysAllowed(prompts);
  if (allowed) return allowed;
  const input = keyboard();
  if (input) return askEach(prompts, note, (line) => ask(input, `  ${line}`));
  for (const prompt of prompts) showPrompt(prompt);
  return undefined;
}

/** What the flags of a `resume` command answer. `--answer` is for the first question that was shown. */
export function answersFrom(
  { answer, approve, decline }: Flags,
  interrupts: readonly Interrupt[],
): Answers | undefined {
  if ([answer, approve, decline].filter(Boolean).length > 1)
    throw usageError("Give only one of --answer, --approve and --decline.");
  if (answer === undefined && !approve && !decline) return undefined;
  const prompts = interrupts.map(promptOf);
  const approvals = answer === undefined ? prompts.filter(({ type }) => type === "approval") : [];
  const meant = approvals.length ? approvals : prompts.filter(({ type }) => type === "question").slice(0, 1);
  if (!meant.length) throw usageError("The thread waits for no such answer. Resume it without the flag.");
  return answersTo(meant, replyToAll(meant, answer ?? !decline));
}

/** Says how to go on from a pause. `command` resumes the thread. */
export function pausedNote(
  { interrupts, waits }: Pick<Outcome, "interrupts" | "waits">,
  command: string,
): void {
  if (!interrupts.length) {
    note(`It waits for ${describeWaits(waits)}. To go on after that, run:\n  ${command}`, "yellow");
    return;
  }
  const text = interrupts.some((interrupt) => promptOf(interrupt).type === "approval")
    ? `Paused for approval. To allow this (or --decline it), run:\n  ${command} --approve`
    : `Paused. To go on, run:\n  ${command} --answer ANSWER`;
  note(text, "yellow");
}
