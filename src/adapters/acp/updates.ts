import type { ContentBlock, SessionUpdate, ToolKind } from "@agentclientprotocol/sdk";
import type { Agent } from "../../core/agent/agent.js";
import type { PastEvent } from "../../core/agent/replay.js";
import { resultText } from "../../core/agent/session.js";
import { effectsOf } from "../../core/agent/tool.js";
import type { RunEvent } from "../../core/journal/events.js";
import type { UserPart } from "../../core/ports/message.js";

const CHUNKS = {
  input: "user_message_chunk",
  content: "agent_message_chunk",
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

export function updateOf(event: RunEvent | PastEvent, { tools }: Agent): SessionUpdate | undefined {
  switch (event.type) {
    case "input":
    case "content":
    case "thinking":
      return { sessionUpdate: CHUNKS[event.type], content: { type: "text", text: event.text } };
    case "retry":
      return { sessionUpdate: CHUNKS.content, content: { type: "text", text: "\n\n[Trying again.]\n\n" } };
    case "tool_call": {
      const tool = tools.find(({ name }) => name === event.name);
      const kind: ToolKind =
        KINDS.find(([effect]) => tool && effectsOf(tool).includes(effect))?.[1] ?? "other";
      const subject = Object.values(event.args ?? {}).find((value) => typeof value === "string") ?? "";
      const title = `${event.name} ${subject.split("\n")[0]?.slice(0, 80)}`.trim();
      return {
        sessionUpdate: "tool_call",
        toolCallId: event.id,
        title,
        kind,
        // A call that awaits approval has not begun. https://agentclientprotocol.com/protocol/tool-calls#status
        status: tool?.needsApproval ? "pending" : "in_progress",
        rawInput: event.args,
      };
    }
    case "tool_result": {
      const content = [
        { type: "content" as const, content: { type: "text" as const, text: resultText(event.output) } },
      ];
      return {
        sessionUpdate: "tool_call_update",
        toolCallId: event.id,
        status: event.isError ? "failed" : "completed",
        content,
      };
    }
    default:
      return undefined;
  }
}
