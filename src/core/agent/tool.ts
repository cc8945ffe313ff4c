import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { MaybePromise } from "../async.js";
import { invalidArgument } from "../errors.js";
import type { RunContext } from "../journal/context.js";
import { checkOptions, checkSpelling } from "../options.js";
import type { Files } from "../ports/files.js";
import type { ToolSpec } from "../ports/model.js";
import type { Shell } from "../ports/shell.js";
import { describeSchema, type Schema } from "./schema.js";
import type { ToolTypes } from "./tool-events.js";

export type Effect = "read" | "write" | "exec" | "network";

/** The ports that a tool works on. */
export interface Workspace {
  readonly files?: Files;
  readonly shell?: Shell;
}

/** `Tool` with no type arguments stands for any tool. */
export interface Tool<Input = never, Output = unknown, Context = unknown, Metadata = unknown> {
  readonly name: string;
  readonly description: string;
  /** The default is an object with no properties. */
  readonly input?: Schema;
  /** Calls whose only effect is `read` run concurrently, and again after a crash. The default is `write`. */
  readonly effects?: readonly Effect[];
  /** Whether a call that a crash cut off may run again, whatever its effects. */
  readonly idempotent?: boolean;
  /** Once it is called, the thread and its children reach no remote model or embedder. */
  readonly localOnly?: boolean;
  readonly needsApproval?:
    | boolean
    | ((input: Input, ctx: RunContext<Context, Metadata>) => MaybePromise<boolean>);
  /** Tells whoever approves the call why they are asked. */
  readonly approvalReason?: string;
  /** Shows whoever approves the call what it would do. If this throws, the model gets the error instead. */
  readonly preview?: (input: Input, ctx: RunContext<Context, Metadata>) => MaybePromise<string>;
  /** Returns JSON or nothing. Dates, maps and other ordinary objects become JSON. If it throws, the model gets the error's message as the result. */
  readonly execute: (input: Input, ctx: RunContext<Context, Metadata>) => MaybePromise<Output>;
  /** What the model is shown in place of the whole output. */
  toModelOutput?(output: Output): unknown;
  /** The ports that it works on. It must take them from `portsOf`, so that path rules and worktrees bind it. */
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
> extends Tool<Input, Output, Context, Metadata> {
  readonly name: Name;
  readonly input?: StandardSchemaV1<Args, Input>;
}

/** Every effect that a tool can have. */
export const EFFECTS = ["read", "write", "exec", "network"];
const FIELDS = [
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

/** Defines a tool, whose functions are typed from its `input`. */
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
  checkOptions(`Tool "${definition?.name}"`, definition, FIELDS, OTHERS_WORDS);
  const { name, effects = [], execute } = definition;
  if (!/^[\w-]{1,64}$/.test(name ?? "")) {
    throw invalidArgument(`The tool name "${name}" must be 1 to 64 letters, digits, "_" or "-".`);
  }
  if (typeof execute !== "function") throw invalidArgument(`Tool "${name}" needs an execute function.`);
  if (!effects.every((effect) => EFFECTS.includes(effect))) {
    throw invalidArgument(`The effects of tool "${name}" must be among ${EFFECTS.join(", ")}.`);
  }
  return definition;
}

export function effectsOf({ effects }: Pick<Tool, "effects">): readonly Effect[] {
  return effects?.length ? effects : ["write"];
}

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
    checkSpelling(`Tool "${tool.name}"`, Object.keys(tool), FIELDS);
    byName.set(tool.name, tool);
  }
  const specs = Array.from(byName.values(), ({ name, description = "", input }) => ({
    name,
    description,
    parameters: input ? describeSchema(input, `tool "${name}"`) : { type: "object", properties: {} },
  }));
  return { byName, specs };
}
