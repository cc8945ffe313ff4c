import type { ViewMessage } from "victor-edge/client";

/** What was said, without the shop's own reminders to the agent. A refund's outcome is shown whatever the model says. */
export function Messages({ messages }: { messages: ViewMessage[] }) {
  return messages.map(({ role, parts, isScheduled }, place) => {
    const text = parts.map((part) => (part.type === "text" ? part.text : "")).join("");
    const outcomes = parts.flatMap((part) =>
      part.type === "tool_call" && part.name === "refund_order" && part.status === "done"
        ? `${part.output}`
        : [],
    );
    return (
      <div key={place}>
        {text && !isScheduled && (
          <p className={role} dir="auto">
            {text}
          </p>
        )}
        {outcomes.length > 0 && <strong>{outcomes.join(" ")}</strong>}
      </div>
    );
  });
}
