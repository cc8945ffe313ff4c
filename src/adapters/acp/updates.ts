import type { ContentBlock, SessionUpdate, ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk";
import type { Agent } from "../../core/agent/agent.js";
import { resultText } from "../../core/agent/session.js";
import { effectsOf } from "../../core/agent/tool.js";
import { placeOf } from "../../core/journal/turns.js";
import type { UserPart } from "../../core/ports/message.js";
import type { Prompt } from "../../core/view/prompts.js";
import { type ViewCall, type ViewChange, type ViewMessage, WITHDRAWN } from "../../core/view/view.js";

const CHUNKS = {
  input: "user_message_chunk",
  text: "agent_message_chunk",
  thinking: "agent_thought_chunk",
} as const;
/** The first that a tool has names its kind. */
const KINDS = [
  ["exec", "execute"],
  ["network", "fetch"],
  ["write", "edit"],
  ["read", "read"],
] as const;

export function inputOf(prompt: readonly ContentBlock[]): UserPart[] {
  return prompt.map((block): UserPart => {
    if (block.type === "text") return { type: "text", text: block.text };
    if (block.type === "resource_link") return { type: "text", text: ` ${block.uri} ` };
    if (block.type !== "resource")
      return { type: block.type === "image" ? "image" : "file", mediaType: block.mimeType, data: block.data };
    const { resource } = block;
    if ("text" in resource) return { type: "text", text: `\n\n${resource.uri} holds:\n${resource.text}\n\n` };
    return {
      type: "file",
      mediaType: resource.mimeType ?? "application/octet-stream",
      data: resource.blob,
      name: resource.uri,
    };
  });
}

const chunk = (type: keyof typeof CHUNKS, text: string): SessionUpdate => ({
  sessionUpdate: CHUNKS[type],
  content: { type: "text", text },
});

/** A subagent's call may have the id of one of the agent's own. */
const idOf = (call: ViewCall, { path }: ViewMessage) => (path ? call.path : call.id);

/** Of a subagent, an editor is shown the calls and not the words. */
export function updateOf(change: ViewChange, { tools }: Agent): SessionUpdate | undefined {
  const { message } = change;
  if (message.path && !("call" in change)) return undefined;
  switch (change.type) {
    case "input":
      return chunk("input", message.parts.map((part) => (part.type === "text" ? part.text : "")).join(""));
    case "text":
    case "thinking":
      return chunk(change.type, change.text);
    case "withdrawn":
      return change.cause === "unfinished" ? undefined : chunk("text", WITHDRAWN[change.cause]);
    case "call": {
      const { name, args } = change.call;
      const tool = tools.find((own) => own.name === name);
      const kind: ToolKind =
        KINDS.find(([effect]) => tool && effectsOf(tool).includes(effect))?.[1] ?? "other";
      const subject = Object.values(args ?? {}).find((value) => typeof value === "string") ?? "";
      const title = `${name} ${subject.split("\n")[0]?.slice(0, 80)}`.trim();
      const toolCallId = idOf(change.call, message);
      return { sessionUpdate: "tool_call", toolCallId, title, kind, status: "pending", rawInput: args };
    }
    case "call_start":
      return {
        sessionUpdate: "tool_call_update",
        toolCallId: idOf(change.call, message),
        status: "in_progress",
      };
    case "call_end":
      return {
        sessionUpdate: "tool_call_update",
        toolCallId: idOf(change.call, message),
        status: change.call.status === "done" ? "completed" : "failed",
        content: [{ type: "content", content: { type: "text", text: resultText(change.call.output) } }],
      };
    default:
      return undefined;
  }
}

/** What an editor shows when it asks for permission. */
export function permissionOf({ interrupt, title, reason, details, isDiff }: Prompt): ToolCallUpdate {
  const call = interrupt.kind === "approval" ? interrupt.value : undefined;
  const place = placeOf(interrupt.id);
  // An editor reads this as Markdown, and no line of the details may end the fence.
  const fence = "`".repeat(
    (details.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2) + 1,
  );
  const text = `${reason ? `${reason}\n` : ""}${fence}${isDiff ? "diff" : ""}\n${details}\n${fence}`;
  return {
    toolCallId: !call ? interrupt.id : place.lastIndexOf("/") ? place : call.callId,
    title: call?.tool ?? title,
    status: "pending",
    rawInput: call?.args,
    content: [{ type: "content", content: { type: "text", text } }],
  };
}

/** The protocol can ask only for a choice among permissions. So a question ends the turn, as a message. */
export function questionOf({ details, choices = [], reason }: Prompt): SessionUpdate {
  const lines = [
    details,
    ...choices.map((choice, index) => `${index + 1}. ${choice}`),
    ...(reason ? [reason] : []),
  ];
  return chunk("text", `\n\n${lines.join("\n")}`);
}
