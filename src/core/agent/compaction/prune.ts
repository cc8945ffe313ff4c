import type { Message, ToolResultPart } from "../../ports/message.js";
import { startOf, textIn, tokensIn } from "./size.js";

const PRUNED = "[Removed to save room. Call the tool again if you need it.]";
/** Names, paths, numbers and codes, as against the words that any two texts share. */
const DISTINCTIVE = /[\w./-]*(?:\d|_|[a-z][A-Z]|\w[./]\w)[\w./-]*\w|\p{L}{12,}/gu;

function distinctiveIn(text: string): string[] {
  // Splitting first keeps the pattern's backtracking within one short word.
  return text
    .split(/[^\p{L}\w./-]+/u)
    .flatMap((word) => (word.length > 3 && word.length < 80 && word.match(DISTINCTIVE)) || []);
}

/**
 * Removes the text of each tool result in `old` that nothing after it cites, in `old` or in `recent`. A
 * message cites a result if it repeats one of its distinctive words that the call itself did not have.
 */
export function prune(old: readonly Message[], recent: readonly Message[]): Message[] {
  const saidLater = new Set<string>();
  const hear = ({ role, parts }: Message) => {
    if (role === "tool") return;
    for (const part of parts) for (const word of distinctiveIn(textIn(part))) saidLater.add(word);
  };
  recent.forEach(hear);

  const pruned = [...old];
  for (let index = old.length - 1; index >= 0; index--) {
    const message = old[index] as Message;
    hear(message);
    if (message.role !== "tool") continue;
    const asked = new Set(old[index - 1]?.parts.flatMap((part) => distinctiveIn(textIn(part))));
    const isCited = ({ text }: ToolResultPart) =>
      distinctiveIn(text).some((word) => saidLater.has(word) && !asked.has(word));
    const parts = message.parts.map((part) =>
      part.text.length <= PRUNED.length || isCited(part) ? part : { ...part, text: PRUNED },
    );
    pruned[index] = { role: "tool", parts };
  }
  return pruned;
}

export function clip(text: string, tokens: number): string {
  return tokensIn(text) > tokens ? `${startOf(text, tokens)}\n[Cut to save room.]` : text;
}

/** Cuts the tool results so that together they have about `tokens` tokens. What people wrote is never cut. */
export function clipResults(messages: readonly Message[], tokens: number): Message[] {
  const count = messages.reduce((sum, { role, parts }) => sum + (role === "tool" ? parts.length : 0), 0);
  return messages.map((message) =>
    message.role === "tool"
      ? {
          role: "tool",
          parts: message.parts.map((part) => ({ ...part, text: clip(part.text, tokens / count) })),
        }
      : message,
  );
}
