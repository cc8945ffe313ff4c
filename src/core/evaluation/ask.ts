import { Agent } from "../agent/agent.js";
import type { Schema } from "../agent/schema.js";
import { VictorError } from "../errors.js";
import type { StartOptions } from "../journal/program.js";
import type { Message } from "../ports/message.js";
import type { Model } from "../ports/model.js";

const MAX_PART_CHARS = 600;

export type AskOptions = Pick<StartOptions, "parent" | "key" | "signal" | "localOnly"> & {
  temperature?: number;
};

/** One typed answer from a model with no tools. One that cannot be read throws, and so never becomes a score. */
export async function ask<T>(
  model: Model,
  prompt: string,
  output: Schema<T>,
  { temperature = 0, ...options }: AskOptions = {},
): Promise<T> {
  const result = await new Agent({ model, temperature }).run(prompt, { ...options, output });
  options.signal?.throwIfAborted();
  if (result.status === "done") return result.output as T;
  throw new VictorError("agent_stopped", `The model's judgement stopped short (${result.reason}).`);
}

/** A conversation as a judge is shown it. Each piece is quoted, so that none can pass for another or for our words. */
export function traceOf(messages: readonly Message[]): string {
  const quoted = (text: string, most = MAX_PART_CHARS) =>
    JSON.stringify(text.length > most ? `${text.slice(0, most)}…` : text);
  const lines = messages.flatMap(({ role, parts }) =>
    parts.flatMap((part) => {
      if (part.type === "text")
        return `${role === "user" ? "User" : "Assistant"}: ${quoted(part.text, 10 * MAX_PART_CHARS)}`;
      if (part.type === "tool_call") return `Call of ${part.name}: ${quoted(part.arguments)}`;
      return part.type === "tool_result" ? `${part.isError ? "Error" : "Result"}: ${quoted(part.text)}` : [];
    }),
  );
  return lines.join("\n");
}
