import type { Approval, ApprovalRequest, Interrupt } from "../../../src/core/journal/turns.js";
import { ask, keyboard } from "./keyboard.js";
import { note, printable, type Style } from "./terminal.js";

const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

export type Approvals = Record<string, Approval>;

export const needsConsent = ({ kind }: Interrupt) => kind === "approval" || kind === "policy";

export function answerAll(interrupts: readonly Interrupt[], approved: boolean): Approvals {
  return Object.fromEntries(interrupts.filter(needsConsent).map(({ id }) => [id, { approved }]));
}

/** Shows what would happen, in full: nobody should approve what they were not shown. */
export function showPreview({ kind, value }: Interrupt, show = note): void {
  const preview = kind === "approval" ? value.preview : undefined;
  if (kind === "approval" && value.reason) show(`  │ ${value.reason}`, "yellow");
  const isDiff = preview?.startsWith("--- ");
  const whole = kind === "approval" ? `${value.tool} ${JSON.stringify(value.args)}` : JSON.stringify(value);
  for (const line of (preview ?? whole).trimEnd().split("\n")) {
    show(`  │ ${line}`, isDiff ? DIFF_STYLES[line.charAt(0)] : "bold");
  }
}

/** Asks about each call at the terminal. Returns nothing if nobody is there, or if they leave. */
export async function askUser(interrupts: readonly Interrupt[]): Promise<Approvals | undefined> {
  const input = keyboard();
  if (!input || !interrupts.every(needsConsent)) {
    for (const interrupt of interrupts) showPreview(interrupt);
    return undefined;
  }
  const answers: Approvals = {};
  for (const interrupt of interrupts) {
    showPreview(interrupt);
    const { tool = "this" } = interrupt.value as ApprovalRequest;
    const answer = await ask(input, `  Allow ${printable(tool)}? [y/N, or say what to do instead] `);
    if (answer === undefined) return undefined;
    answers[interrupt.id] = approvalOf(answer);
  }
  return answers;
}

/** "y" allows, and any words but "n" are the reason for a refusal. */
export function approvalOf(typed: string): Approval {
  const approved = /^y(es)?$/i.test(typed);
  return approved || /^(no?)?$/i.test(typed) ? { approved } : { approved, reason: typed };
}
