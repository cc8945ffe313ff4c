import { compileWorkflow, type Handler, parseWorkflows } from "../../core/workflows/index.js";
import { Agent, type RunContext, VictorError } from "../../index.js";
import { presets } from "../../tools/index.js";
import type { Kit } from "../vertical.js";

const MAX_MILLION_CHARS = 20;

/** A call's whole text, or why the tool failed or was refused. */
export type Reading = { text: string; problem?: undefined } | { text?: undefined; problem: string };

/**
 * Calls built-in tools for a handler that needs all of their output, where the agent's own give a few thousand
 * characters. Each call is a workflow of one node, so that policy, approvals and the journal apply as usual.
 */
export function wholeReader(kit: Kit, parent: RunContext) {
  const mostChars = MAX_MILLION_CHARS * 1e6;
  const tools = presets.full({ ...kit, maxOutputChars: 2 * mostChars });
  const agent = new Agent({ model: kit.model, tools, use: kit.use });
  let [calls, chars] = [0, 0];

  return async (name: string, args: object = {}): Promise<Reading> => {
    const node = `{ id: read, type: compute, tools: [${name}], timeout: 600 }`;
    // Visits are counted over the whole run, so the default limit would allow only 25 calls.
    const [workflow] = Object.values(
      parseWorkflows(`workflows: { read: { max_iterations: 100000, nodes: [${node}] } }`),
    );
    const read: Handler = ({ callTool }) =>
      callTool(name, args).then(
        (text) => ({ text: `${text}` }),
        (error) =>
          error.code === "tool_failed"
            ? { problem: error.message.replace(/^The tool "\w+" failed: /, "") }
            : Promise.reject(error),
      );
    const graph = compileWorkflow(workflow as NonNullable<typeof workflow>, { agent, handlers: { read } });
    const { state } = await graph.invoke({}, { parent, key: `read ${calls++}` });
    const reading = state as Reading;
    chars += reading.text?.length ?? 0;
    if (chars > mostChars)
      throw new VictorError(
        "file_too_large",
        `The input is too large: it has over ${MAX_MILLION_CHARS} million characters.`,
      );
    return reading;
  };
}

export type WholeReader = ReturnType<typeof wholeReader>;

/** The text of a call that the work cannot do without. */
export function textOf({ text, problem }: Reading): string {
  if (text === undefined) throw new VictorError("tool_failed", problem);
  return text;
}
