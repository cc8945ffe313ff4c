// Tools of other frameworks. Their shapes are described here, so that neither is a dependency.

import { jsonSchema } from "../core/agent/json-schema.js";
import type { Schema } from "../core/agent/schema.js";
import { type Tool, tool } from "../core/agent/tool.js";
import { invalidArgument } from "../core/errors.js";
import type { RunContext } from "../core/journal/context.js";
import { checkOptions } from "../core/options.js";

/**
 * What to assume of tools from LangChain or the AI SDK, which do not declare it themselves. With no
 * `effects`, a tool is taken to do anything.
 */
export type ForeignOptions = Pick<Tool, "effects" | "idempotent" | "localOnly"> & { needsApproval?: boolean };

const OPTIONS = ["effects", "idempotent", "localOnly", "needsApproval"] as const;
const ANYTHING = ["read", "write", "exec", "network"] as const;

export interface LangChainTool {
  name: string;
  description: string;
  schema: unknown;
  invoke(input: never, config: { signal: AbortSignal }): Promise<unknown>;
}

/** The options of `fromLangChain()`. They apply to each of the tools. */
export interface LangChainOptions extends ForeignOptions {
  /**
   * The function of this name from "@langchain/core/utils/json_schema". It is needed for a tool with a zod 3
   * schema, such as one that takes a single string.
   */
  toJsonSchema?(schema: never): object;
}

/** Turns LangChain tools into tools for an agent. */
export function fromLangChain(tools: readonly LangChainTool[], settings: LangChainOptions = {}): Tool[] {
  checkOptions("fromLangChain()", settings, [...OPTIONS, "toJsonSchema"]);
  const { toJsonSchema, ...options } = settings;
  return tools.map((foreign) => {
    const { name, description } = foreign;
    const schema = schemaOf(toJsonSchema?.(foreign.schema as never) ?? foreign.schema);
    if (!("jsonSchema" in schema["~standard"]))
      throw invalidArgument(
        `For tool "${name}", pass toJsonSchema from "@langchain/core/utils/json_schema".`,
      );
    return tool({
      effects: ANYTHING,
      ...options,
      name,
      description,
      // It parses its input itself, and a transform must not run twice.
      input: withoutTransforms(schema),
      execute: (input, { signal }) => foreign.invoke(input as never, { signal }),
    });
  });
}

export interface AiSdkTool {
  description?: unknown;
  inputSchema: unknown;
  needsApproval?: boolean | ((input: never, call: never) => unknown);
  execute?(input: never, call: never): unknown;
}

/**
 * Turns tools of the Vercel AI SDK, given by name, into tools for an agent. Each needs an `execute` function.
 */
export function fromAiSdk(tools: Readonly<Record<string, AiSdkTool>>, options: ForeignOptions = {}): Tool[] {
  checkOptions("fromAiSdk()", options, OPTIONS);
  const callOf = ({ callId, signal, context }: RunContext) =>
    ({ toolCallId: callId, messages: [], abortSignal: signal, context }) as never;
  return Object.entries(tools).map(([name, { description, inputSchema, needsApproval, execute }]) => {
    if (!execute)
      throw invalidArgument(
        `Tool "${name}" has no execute function, so only its client or vendor can run it.`,
      );
    return tool({
      effects: ANYTHING,
      needsApproval:
        typeof needsApproval === "function"
          ? async (input, ctx) => !!(await needsApproval(input as never, callOf(ctx)))
          : needsApproval,
      ...options,
      name,
      description: typeof description === "string" ? description : "",
      input: schemaOf(
        typeof inputSchema === "function" && !("~standard" in inputSchema) ? inputSchema() : inputSchema,
      ),
      async execute(input, ctx) {
        const output = await execute(input as never, callOf(ctx));
        if (!(output as AsyncIterable<unknown>)?.[Symbol.asyncIterator]) return output;
        // Each value but the last is a report of progress.
        let last: unknown;
        for await (last of output as AsyncIterable<unknown>) ctx.emit(last);
        return last;
      },
    });
  });
}

/** From a Standard Schema, JSON Schema, or the AI SDK's wrapper around one. */
function schemaOf(schema: unknown): Schema {
  const { "~standard": standard, jsonSchema: wrapped } = schema as Partial<Schema> & { jsonSchema?: object };
  if (wrapped) return jsonSchema(wrapped);
  if (!standard) return jsonSchema(schema as object);
  return schema as Schema;
}

function withoutTransforms({ "~standard": standard }: Schema): Schema {
  const validate = async (value: unknown) => {
    const result = await standard.validate(value);
    return result.issues ? result : { value };
  };
  return { "~standard": { ...standard, validate } };
}
