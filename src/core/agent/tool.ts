import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { MaybePromise } from "../async.js";
import { invalidArgument } from "../errors.js";
import type { RunContext } from "../journal/context.js";
import { checkOptions, checkSpelling } from "../options.js";
import type { Files } from "../ports/files.js";
import type { ToolSpec } from "../ports/model.js";
import type { Shell } from "../ports/shell.js";
import { askClient } from "./client-tool.js";
import { describeSchema, type Schema } from "./schema.js";
import type { ToolTypes } from "./tool-events.js";

/**
 * A kind of thing that a tool does: it reads data, writes data, runs a program or reaches a network. A tool's
 * effects decide whether its calls may run concurrently, and policies can allow or deny by them.
 */
export type Effect = "read" | "write" | "exec" | "network";

/** The files and the shell that a tool works on, which are also called its ports. */
export interface Workspace {
  readonly files?: Files;
  readonly shell?: Shell;
}

/**
 * A function that a model can call, with the name, description and schema that tell the model how. Make one
 * with `tool()`. `Tool` with no type arguments stands for any tool.
 */
export interface Tool<Input = never, Output = unknown, Context = unknown, Metadata = unknown> {
  /** The name by which the model calls it: 1 to 64 letters, digits, "_" or "-". */
  readonly name: string;
  /** Tells the model what the tool does, and when to use it. */
  readonly description: string;
  /** The schema that the arguments must match. The default is an object with no properties. */
  readonly input?: Schema;
  /**
   * What the tool does. The default is `["write"]`. Calls whose only effect is `read` run concurrently, and
   * run again if a crash cut them off.
   */
  readonly effects?: readonly Effect[];
  /** Lets a call that a crash cut off run again, whatever its effects. The default is false. */
  readonly idempotent?: boolean;
  /**
   * Marks the tool's data as private. Once it is called, the thread and its subagents use no remote model or
   * embedder.
   */
  readonly localOnly?: boolean;
  /**
   * Pauses the run before a call until a person approves it. A function decides for each call. The default is
   * false.
   */
  readonly needsApproval?:
    | boolean
    | ((input: Input, ctx: RunContext<Context, Metadata>) => MaybePromise<boolean>);
  /** Tells whoever approves the call why they are asked. */
  readonly approvalReason?: string;
  /** Shows whoever approves the call what it would do. If this throws, the model gets the error instead. */
  readonly preview?: (input: Input, ctx: RunContext<Context, Metadata>) => MaybePromise<string>;
  /**
   * Does the work, and returns JSON or nothing. Dates, maps and other ordinary objects become JSON. If it
   * throws, the model gets the error's message as the result.
   */
  readonly execute: (input: Input, ctx: RunContext<Context, Metadata>) => MaybePromise<Output>;
  /** Returns what the model is shown in place of the whole output, such as a summary. */
  toModelOutput?(output: Output): unknown;
  /**
   * The files and shell that the tool works on. `execute` must get them from `portsOf`, so that path rules
   * and a team's worktrees apply to it.
   */
  readonly ports?: Workspace;
}

/** What `tool()` takes. `Args` is what the schema reads, and `Input` what it makes of that. */
export interface ToolDefinition<
  Input,
  Output,
  Context,
  Metadata,
  Name extends string = string,
  Args = unknown,
> extends Omit<Tool<Input, Output, Context, Metadata>, "execute"> {
  readonly name: Name;
  /**
   * Does the work. Leave it out for a tool that runs elsewhere, such as in the user's page: a call then pauses
   * the run with an interrupt of the kind `tool`, whose answer is the result.
   */
  readonly execute?: Tool<Input, Output, Context, Metadata>["execute"];
  readonly input?: StandardSchemaV1<Args, Input>;
}

/** Every effect that a tool can have. */
export const EFFECTS = ["read", "write", "exec", "network"];
export const TOOL_FIELDS = [
  "name",
  "description",
  "input",
  "effects",
  "idempotent",
  "localOnly",
  "needsApproval",
  "approvalReason",
  "preview",
  "execute",
  "toModelOutput",
  "ports",
] as const;
/** What other libraries call two of those. */
const OTHERS_WORDS = {
  parameters: 'Did you mean "input"?',
  schema: 'Did you mean "input"?',
  inputSchema: 'Did you mean "input"?',
  requireApproval: 'Did you mean "needsApproval"?',
  requiresApproval: 'Did you mean "needsApproval"?',
};

/**
 * Defines a tool that a model can call. The arguments are validated against `input`, which also gives
 * `execute` its types.
 *
 * @example
 * ```ts
 * import { tool } from "victor-edge";
 * import * as z from "zod";
 *
 * const weather = tool({
 *   name: "get_weather",
 *   description: "Forecast for a city",
 *   input: z.object({ city: z.string() }),
 *   effects: ["read"],
 *   execute: ({ city }) => `Sunny in ${city}`,
 * });
 * ```
 */
export function tool<
  Input = Record<string, never>,
  Output = unknown,
  Context = unknown,
  Metadata = unknown,
  Name extends string = string,
  Args = unknown,
>(
  definition: ToolDefinition<Input, Output, Context, Metadata, Name, Args>,
): Tool<Input, Output, Context, Metadata> & NoInfer<ToolTypes<Name, unknown extends Args ? Input : Args>> {
  checkOptions(`Tool "${definition?.name}"`, definition, TOOL_FIELDS, OTHERS_WORDS);
  const { name, effects = [], execute } = definition;
  if (!/^[\w-]{1,64}$/.test(name ?? "")) {
    throw invalidArgument(`The tool name "${name}" must be 1 to 64 letters, digits, "_" or "-".`);
  }
  if ("execute" in definition && typeof execute !== "function")
    throw invalidArgument(
      `Tool "${name}" needs an execute function. Leave the key out if it runs in a client.`,
    );
  if (!effects.every((effect) => EFFECTS.includes(effect))) {
    throw invalidArgument(`The effects of tool "${name}" must be among ${EFFECTS.join(", ")}.`);
  }
  if (execute) return definition as typeof definition & { execute: typeof execute };
  // Asking again after a crash is the same question.
  return { idempotent: true, ...definition, execute: (_, ctx) => askClient(name, ctx) as Promise<Output> };
}

/** Returns a tool's effects. A tool that declares none is taken to write. */
export function effectsOf({ effects }: Pick<Tool, "effects">): readonly Effect[] {
  return effects?.length ? effects : ["write"];
}

/** Tells whether `read` is a tool's only effect, so that its calls can run concurrently and be repeated. */
export function onlyReads(tool: Pick<Tool, "effects">): boolean {
  return effectsOf(tool).every((effect) => effect === "read");
}

/** An agent's tools. They are offered in the order of their names, so that the prompt does not depend on ours. */
export interface Toolbox {
  readonly byName: ReadonlyMap<string, Tool>;
  readonly specs: readonly ToolSpec[];
}

export function toolboxOf(tools: readonly Tool[]): Toolbox {
  const byName = new Map<string, Tool>();
  for (const tool of [...tools].sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (byName.has(tool.name)) throw invalidArgument(`Two tools are called "${tool.name}". Rename one.`);
    // One that was not made by `tool`, such as an instance of a class, may have members of its own.
    checkSpelling(`Tool "${tool.name}"`, Object.keys(tool), TOOL_FIELDS);
    byName.set(tool.name, tool);
  }
  const specs = Array.from(byName.values(), ({ name, description = "", input }) => ({
    name,
    description,
    parameters: input ? describeSchema(input, `tool "${name}"`) : { type: "object", properties: {} },
  }));
  return { byName, specs };
}
