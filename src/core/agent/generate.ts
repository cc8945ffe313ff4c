import { VictorError } from "../errors.js";
import { checkOptions, pick } from "../options.js";
import type { Model, Usage } from "../ports/model.js";
import { SAMPLING } from "../ports/sampling.js";
import { Agent, type AgentOptions, type AgentRunOptions } from "./agent.js";
import type { AgentInput } from "./input.js";

const SETTINGS = [
  "system",
  "maxRetries",
  "modelTimeoutMs",
  "maxOutputTokens",
  "thinking",
  ...SAMPLING,
] as const;
const OF_RUN = ["output", "history", "signal", "localOnly"] as const;

/** The options of `generate()`. They mean what they do for an agent and its run. */
export type GenerateOptions<Output = unknown> = Pick<AgentOptions, (typeof SETTINGS)[number]> &
  Pick<AgentRunOptions<Output>, (typeof OF_RUN)[number]>;

/** What `generate()` returns. */
export interface Generated<Output = unknown> {
  text: string;
  /** The answer as the `output` schema parsed it. */
  output: Output;
  /** Whether a limit on tokens cut the text short. With an `output` schema, that throws. */
  isCut: boolean;
  usage: Usage;
}

/**
 * Asks a model one question, with no tools and no thread. Nothing is stored. It retries and mends a typed
 * answer as an agent does.
 *
 * @example
 * ```ts
 * import { generate } from "victor-edge";
 * import { ollama } from "victor-edge/providers";
 *
 * const { text } = await generate(ollama("qwen3:4b"), "Name a river.", { system: "Answer in one word." });
 * ```
 */
export async function generate<Output = undefined>(
  model: Model,
  input: AgentInput,
  options: GenerateOptions<Output> = {},
): Promise<Generated<Output>> {
  const forAgents = "That needs an agent: new Agent({ model, tools }).";
  checkOptions("generate()", options, [...SETTINGS, ...OF_RUN], {
    tools: forAgents,
    thread: forAgents,
    use: forAgents,
  });
  const agent = new Agent({ model, ...pick(options, SETTINGS) });
  const { status, reason, text, output, usage } = await agent.run(input, pick(options, OF_RUN));
  if (status !== "done") options.signal?.throwIfAborted();
  if (status !== "done" && (options.output || reason !== "length")) {
    const advice = reason === "length" ? " Raise maxOutputTokens." : "";
    throw new VictorError(
      "invalid_output",
      `The model stopped before its answer was whole (${reason}).${advice}`,
    );
  }
  return { text, output: output as Output, isCut: status !== "done", usage };
}
