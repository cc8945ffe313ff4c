import type { ViewMessage } from "victor-edge/client";

/** What was said, without tool calls and the shop's own reminders to the agent. */
export function Messages({ messages }: { messages: ViewMessage[] }) {
  return messages.map(({ role, parts, isScheduled }, place) => {
    const text = parts.map((part) => (part.type === "text" ? part.text : "")).join("");
    if (!text || isScheduled) return null;
    return (
      <p key={place} className={role} dir="auto">
        {text}
      </p>
    );
  });
}
