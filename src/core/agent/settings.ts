import type { MaybePromise } from "../async.js";
import type { RunContext } from "../journal/context.js";
import type { Model, Thinking } from "../ports/model.js";
import { type Sampling, samplingOf } from "../ports/sampling.js";
import type { Middleware } from "./middleware.js";
import { type Tool, type Toolbox, toolboxOf } from "./tool.js";

/**
 * A function is asked at the start of each turn. `earlier` is what the thread has had so far. Return that to
 * keep it, since any other text makes the model read the whole thread again.
 */
export type SystemPrompt<Context = unknown, Metadata = unknown> =
  string | ((ctx: RunContext<Context, Metadata>, earlier: string | undefined) => MaybePromise<string>);

/** An agent's options, checked and with their defaults. */
export interface Settings {
  readonly model: Model;
  readonly system?: SystemPrompt;
  readonly toolbox: Toolbox;
  readonly use: readonly Middleware[];
  readonly maxSteps: number;
  readonly limitsEachResume?: boolean;
  /** Set where a tool is called with no model, so that only `tool` hooks run. */
  readonly hasNoModel?: boolean;
  readonly maxRetries: number;
  readonly modelTimeoutMs: number;
  readonly sampling: Sampling & { maxOutputTokens?: number; thinking?: Thinking };
}

type Given = Partial<Omit<Settings, "toolbox" | "sampling">> &
  Settings["sampling"] & { model: Model; tools?: readonly Tool[] };

export function settingsOf(options: Given): Settings {
  const {
    model,
    system,
    tools = [],
    use = [],
    maxSteps = 25,
    maxRetries = 2,
    modelTimeoutMs = 3_600_000,
  } = options;
  const { maxOutputTokens, thinking, limitsEachResume } = options;
  const toolbox = toolboxOf([...tools, ...use.flatMap((middleware) => middleware.tools ?? [])]);
  const sampling = { ...samplingOf(options), maxOutputTokens, thinking };
  return { model, system, toolbox, use, maxSteps, limitsEachResume, maxRetries, modelTimeoutMs, sampling };
}
