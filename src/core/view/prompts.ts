// What a person is asked when a run pauses, and what their reply amounts to.
import type { Answers } from "../journal/program.js";
import type { Approval, Interrupt, Wait } from "../journal/turns.js";
import { isPlainObject, type Json, type JsonObject } from "../json.js";

/** The types of a workflow's `hitl` node that stand before a step, and do not merely ask for a value. */
const GATES: readonly unknown[] = ["approval", "review", "confirmation"];

/**
 * An interrupt of any kind, put into words that an interface can show to a person. `promptOf()` makes one.
 */
export interface Prompt {
  interrupt: Interrupt;
  /** An `approval` takes yes or no. A `question` takes words. */
  type: "approval" | "question";
  /** Set for a workflow's question that decides whether a step goes ahead. */
  isGate?: boolean;
  /** One line, such as "Allow write_file?". */
  title: string;
  /** Why they are asked, or why their last answer was not taken. */
  reason?: string;
  /** The question, or all that would happen. Show it whole. */
  details: string;
  /** Whether `details` is a unified diff. */
  isDiff: boolean;
  /** The answers to choose from, if the question lists any. */
  choices?: string[];
  /** What an empty reply stands for. */
  default?: Json;
  /** When the time to answer ends, in ISO 8601. */
  expiresAt?: string;
}

/**
 * A person's reply to a `Prompt`: true or false, the text that they typed, or a whole `Approval`. For an
 * approval, typed words other than yes or no decline it, and become the reason.
 */
export type Reply = boolean | string | Approval;

const textOf = (value: Json | undefined) => (typeof value === "string" ? value : JSON.stringify(value));

/** Turns an interrupt into a `Prompt`, with a title and details to show to a person. */
export function promptOf(interrupt: Interrupt): Prompt {
  const approval = (title: string, details: string, reason?: string): Prompt => ({
    ...{ interrupt, type: "approval", title, details, isDiff: details.startsWith("--- ") },
    ...(reason && { reason }),
  });
  const { kind, value } = interrupt;
  if (kind === "approval")
    return approval(
      `Allow ${value.tool}?`,
      value.preview ?? `${value.tool} ${JSON.stringify(value.args)}`,
      value.reason,
    );
  if (kind === "policy") {
    const subject =
      { request: "this input", response: "this reply" }[value.stage as string] ??
      `the result of ${value.tool}`;
    return approval(`Allow ${subject}?`, value.preview ?? "It is not shown to you.", value.reason);
  }
  if (kind === "tool")
    return {
      interrupt,
      type: "question",
      title: `What does ${value.tool} give?`,
      details: textOf(value.args),
      isDiff: false,
    };
  if (kind === "breakpoint")
    return approval("Go on?", `It has stopped ${value.when} the node "${value.node}".`);

  const fields: JsonObject = isPlainObject(value) ? (value as JsonObject) : {};
  if ("budget" in fields && "limits" in fields) {
    const details = `Limits: ${textOf(fields.limits)}\nSpent: ${textOf(fields.spent)}`;
    return approval("Allow as much again?", details, `The budget for ${fields.budget} is used up.`);
  }
  const question = { interrupt, type: "question", title: "A question", isDiff: false } as const;
  if (!("node" in fields && typeof fields.prompt === "string"))
    return { ...question, details: textOf(value) };

  const context = Object.entries(fields.context ?? {}).map(([key, own]) => `${key}: ${textOf(own)}`);
  const {
    choices,
    default: fallback,
    expiresAt,
    problem: reason,
  } = fields as Partial<Prompt> & { problem?: string };
  const details = [fields.prompt, ...context].join("\n");
  return {
    ...question,
    isGate: GATES.includes(fields.type),
    details,
    reason,
    choices,
    default: fallback,
    expiresAt,
  };
}

/**
 * Turns a person's replies, by interrupt id, into the answers that `resume` takes. A prompt with no reply
 * stays open, and so does a declined breakpoint.
 */
export function answersTo(
  prompts: readonly Prompt[],
  replies: Readonly<Record<string, Reply | undefined>>,
): Answers {
  const answers = prompts.map((prompt) => {
    const reply = replies[prompt.interrupt.id];
    return [prompt.interrupt.id, reply === undefined ? undefined : answerTo(prompt, reply)];
  });
  return Object.fromEntries(answers.filter(([, answer]) => answer !== undefined));
}

function answerTo({ type, choices, interrupt: { kind, value } }: Prompt, reply: Reply): unknown {
  if (type === "question") {
    if (typeof reply !== "string") return typeof reply === "object" ? reply.approved : reply;
    const typed = reply.trim();
    // As text, "false" would count as a yes. A workflow's node reads its answer itself.
    if (/^(?:true|false)$/i.test(typed) && !(isPlainObject(value) && "node" in value))
      return typed.length === 4;
    // A choice may be given by its number, unless that is itself a choice.
    return (/^\d+$/.test(typed) && !choices?.includes(typed) && choices?.[Number(typed) - 1]) || reply;
  }
  const approval = approvalOf(reply);
  if (kind === "breakpoint") return approval.approved || undefined;
  return kind ? approval : approval.approved;
}

function approvalOf(reply: Reply): Approval {
  if (typeof reply !== "string") return typeof reply === "object" ? reply : { approved: reply };
  const typed = reply.trim();
  const approved = /^y(?:es)?$/i.test(typed);
  return approved || /^(?:no?)?$/i.test(typed) ? { approved } : { approved, reason: typed };
}

/** What a run waits for besides people, such as `the signal "paid", until 2027-01-02T09:00:00.000Z`. */
export function describeWaits(waits: readonly Wait[] = []): string {
  const words = waits.map(({ signal, wakeAt }) => {
    const time = wakeAt === undefined ? "" : new Date(wakeAt).toISOString();
    return signal === undefined ? `the time ${time}` : `the signal "${signal}"${time && `, until ${time}`}`;
  });
  return words.join(" and ");
}
