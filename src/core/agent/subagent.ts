import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { RunContext } from "../journal/context.js";
import { isPlainObject } from "../json.js";
import type { AgentResult } from "./agent.js";
import type { Schema } from "./schema.js";
import { effectsOf, type Tool, type Toolbox, tool } from "./tool.js";

export interface SubagentOptions {
  name: string;
  /** Tells the calling model when to delegate. */
  description: string;
  /** Makes the subagent's answer typed. */
  output?: Schema;
  needsApproval?: boolean;
}

const describeTask = () => ({
  type: "object",
  properties: { task: { type: "string", description: "What to do, with all that is needed to do it" } },
  required: ["task"],
});

/** Written out so that an agent does not bundle a JSON Schema validator for one string. */
const task: StandardSchemaV1.Props<unknown, { task: string }> & StandardJSONSchemaV1.Props = {
  version: 1,
  vendor: "victor-edge",
  validate: (value) =>
    isPlainObject(value) && typeof value.task === "string"
      ? { value: { task: value.task } }
      : { issues: [{ path: ["task"], message: "expected a string" }] },
  jsonSchema: { input: describeTask, output: describeTask },
};

/** A tool with the effects of all the subagent's tools, so that subagents that only read run together. */
export function subagentTool<Context, Metadata>(
  { name, description, needsApproval }: SubagentOptions,
  toolbox: Toolbox,
  run: (task: string, ctx: RunContext) => Promise<AgentResult>,
): Tool<{ task: string }, unknown, Context, Metadata> {
  return tool({
    name,
    description,
    needsApproval,
    input: { "~standard": task } as Schema<{ task: string }>,
    effects: [...new Set(["read" as const, ...[...toolbox.byName.values()].flatMap(effectsOf)])],
    idempotent: true,
    async execute({ task }, ctx) {
      const { status, reason, text, output = text } = await run(task, ctx);
      if (status !== "done")
        throw new Error(`${name} stopped before it finished (${reason}). ${text}`.trim());
      return output;
    },
  });
}
