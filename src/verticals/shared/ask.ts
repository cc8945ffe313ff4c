import { Agent, type RunContext, type Schema, VictorError } from "../../index.js";
import type { Kit } from "../vertical.js";

/** One typed answer inside a handler or a tool, under the host's policy and budget. Each in one call needs its own `key`. */
export async function ask<T>(
  { model, use = [] }: Kit,
  prompt: string,
  output: Schema<T>,
  parent: RunContext,
  key?: string,
): Promise<T> {
  const agent = new Agent({ model, temperature: 0, use: use.filter(({ inherit }) => inherit) });
  const result = await agent.run(prompt, { parent, key, output });
  if (result.status === "done") return result.output as T;
  throw new VictorError("agent_stopped", `The model stopped before it had answered (${result.reason}).`);
}

/** A workflow's input that has to be text. */
export function needed(value: unknown, name: string): string {
  if (typeof value === "string" && value.trim()) return value;
  throw new VictorError("invalid_argument", `The input needs "${name}", as text.`);
}
