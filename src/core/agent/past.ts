// The messages that a new thread begins with, from an app that kept them itself.
import { invalidArgument, VictorError } from "../errors.js";
import type { Draft } from "../journal/entry.js";
import { toJson } from "../json.js";
import { callsOf, type Message, type Part, type UserPart } from "../ports/message.js";
import type { Admission } from "./admission.js";
import { type AgentInput, partsOf } from "./input.js";

/** An earlier message: a role with its `content`, or one of the `messages` of `agent.state()`. */
export type PastMessage =
  { role: "user"; content: AgentInput } | { role: "assistant"; content: string } | Message;

/** The data of `agent.history`. */
export interface PastData {
  messages: readonly Message[];
}

type Screen = (parts: readonly UserPart[]) => Promise<Admission>;

const problemAt = (index: number, problem: string) =>
  invalidArgument(`Message ${index} of "history" ${problem}`);

/** The entry for these messages. A client may have written any of them, so `screen` sees each text as it sees an input. */
export async function pastDraft(given: readonly PastMessage[], screen: Screen): Promise<Draft> {
  if (!Array.isArray(given)) throw invalidArgument('"history" is a list of { role, content }.');
  const messages: Message[] = [];
  for (const [index, message] of given.entries())
    messages.push(await screened(await messageOf(message, index), index, screen));
  checkResults(messages);
  return ["agent.history", { messages } satisfies PastData];
}

async function messageOf(message: PastMessage, index: number): Promise<Message> {
  const { role, content, parts } = (message ?? {}) as { role?: string; content?: AgentInput; parts?: Part[] };
  if (role === "system") throw problemAt(index, 'is a system message. Give that to the agent as "system".');
  if (role === "user" && (content ?? parts))
    return { role, parts: await partsOf((content ?? parts) as AgentInput) };
  const own = typeof content === "string" && content ? [{ type: "text", text: content } as const] : parts;
  const types =
    role === "tool" ? ["tool_result"] : role === "assistant" ? ["text", "thinking", "tool_call"] : [];
  const fits = (part: Part) =>
    types.includes(part?.type) &&
    typeof ("text" in part ? part.text : (part as { arguments?: string }).arguments) === "string";
  // Such as `tool_calls`, which would be lost.
  const isWhole = Object.keys(message ?? {}).every((key) => !/^tool_?(?:calls|invocations)$/i.test(key));
  if (isWhole && Array.isArray(own) && own.length && own.every(fits))
    return toJson({ role, parts: own }, "history") as Message;
  throw problemAt(
    index,
    'must be { role: "user" | "assistant", content } with some text, or one of the messages of agent.state().',
  );
}

async function screened(message: Message, index: number, screen: Screen): Promise<Message> {
  const passed = async (parts: readonly UserPart[]) => {
    const { passes, drafts } = await screen(parts);
    if (passes) return (drafts.at(-1) as [string, { parts: UserPart[] }] & Draft)[1].parts;
    throw new VictorError("forbidden", `A policy does not let message ${index} of "history" through.`);
  };
  if (message.role === "user") return { role: "user", parts: await passed(message.parts) };
  const parts: Part[] = [];
  for (const part of message.parts) {
    const field = part.type === "tool_call" ? "arguments" : "text";
    const text = part.type === "tool_call" ? part.arguments : part.text;
    const pieces = text ? await passed([{ type: "text", text }]) : [];
    parts.push({
      ...part,
      [field]: pieces.map((piece) => (piece.type === "text" ? piece.text : "")).join(""),
    });
  }
  return { role: message.role, parts } as Message;
}

/** Providers refuse a call with no result, and a result with no call. */
function checkResults(messages: readonly Message[]): void {
  const idsOf = (parts: readonly Part[]) => parts.map((part) => ("id" in part ? part.id : "")).join();
  for (const [index, { role, parts }] of messages.entries()) {
    const [before, next] = [messages[index - 1], messages[index + 1]];
    if (callsOf(parts).length && !(next?.role === "tool" && idsOf(next.parts) === idsOf(callsOf(parts))))
      throw problemAt(index, "has calls, and the next does not have a result for each.");
    if (role === "tool" && !callsOf(before?.parts ?? []).length)
      throw problemAt(index, "has results of no call.");
  }
}
