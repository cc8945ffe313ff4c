// What the index keeps of a thread, as a fold that can stop after any entry and go on later. It holds no message.
import { DECLINED } from "../../agent/approval.js";
import type { ResultData, Setup } from "../../agent/session.js";
import { TOOL_CALLER_NAME, toolOfScope } from "../../agent/told.js";
import { MOVED_ON, NO_SUCH_TOOL } from "../../agent/tool-calls.js";
import type { EntryType } from "../../journal/entry.js";
import type { RetryData } from "../../journal/retry.js";
import type { Ending, Opening } from "../../journal/turns.js";
import { callsOf } from "../../ports/message.js";
import type { ModelReply } from "../../ports/model.js";
import type { Entry } from "../../ports/store.js";
import { addTo, type Tally, tallyOfReply } from "./tally.js";

/** A model may make up any number of names. */
const UNKNOWN_TOOL = "(no such tool)";
const MAX_TOOLS = 200;

export interface Summary {
  kind: string;
  owner?: string;
  isTrial?: true;
  models: string[];
  tools: string[];
  /** The code of each kind of error that it has had. */
  errors: string[];
  tally: Tally;
}

/** What one entry adds to the figures. */
export interface Fact {
  at: number;
  tally: Tally;
  model?: string;
  tool?: string;
  owner?: string;
}

export interface Reading {
  summary: Summary;
  /** For each agent at work, by its path: its model, and the tools that its latest reply called. */
  agents: Record<string, { model?: string; calls: string[] }>;
  /** The model that was asked and has not replied. */
  asked?: string;
}

export const newReading = (owner: string | undefined): Reading => ({
  summary: { kind: "", owner, models: [], tools: [], errors: [], tally: {} },
  agents: {},
});

/** A call that a person declined or passed over has not failed. */
export const hasFailed = ({ isError, output }: Pick<ResultData, "isError" | "output">) =>
  !!isError && !(typeof output === "string" && (output.startsWith(DECLINED) || output === MOVED_ON));

function include(list: string[], name: string | undefined): void {
  if (name !== undefined && !list.includes(name)) list.push(name);
}

/** Adds the entry to `reading`, and returns what it adds to the figures. */
export function read(reading: Reading, entry: Entry): Fact | undefined {
  const fact = factOf(reading, entry);
  if (!fact) return undefined;
  const { summary } = reading;
  addTo(summary.tally, fact.tally);
  include(summary.models, fact.model);
  return { ...fact, at: entry.at, owner: summary.owner };
}

function factOf(reading: Reading, { type, scope, data }: Entry): Omit<Fact, "at"> | undefined {
  const { summary, agents } = reading;
  const agent = agents[scope];
  switch (type as EntryType) {
    case "run.start": {
      const { kind, owner = summary.owner } = data as unknown as Opening;
      if (scope) return undefined;
      Object.assign(summary, { kind, owner });
      reading.agents = agent ? { "": agent } : {};
      return { tally: { turns: 1 } };
    }
    case "trial":
      summary.isTrial = true;
      return undefined;
    case "agent.setup":
      agents[scope] = { calls: [], ...agent, model: `${(data as unknown as Setup).model}` };
      reading.asked = agents[scope].model;
      return undefined;
    case "agent.input":
      reading.asked = agent?.model;
      return undefined;
    case "agent.reply": {
      const reply = data as unknown as ModelReply;
      const model = `${reply.model ?? agent?.model}`;
      agents[scope] = { ...agent, calls: callsOf(reply.parts).map(({ name }) => name.slice(0, 64)) };
      reading.asked = undefined;
      // Also a call that waits, and so has no result yet.
      for (const name of agents[scope].calls)
        if (summary.tools.length < MAX_TOOLS) include(summary.tools, name);
      return model === TOOL_CALLER_NAME
        ? undefined
        : { model, tool: toolAbove(reading, scope), tally: tallyOfReply(reply) };
    }
    case "retry": {
      const { code, model } = data as unknown as RetryData;
      include(summary.errors, code);
      return model ? { model: `${model}`, tally: { modelErrors: 1 } } : undefined;
    }
    case "tool.result": {
      const result = data as unknown as ResultData & { durationMs?: number };
      const isUnknown =
        result.isError && typeof result.output === "string" && result.output.startsWith(NO_SUCH_TOOL);
      const tool = (!isUnknown && agent?.calls[result.call]) || UNKNOWN_TOOL;
      include(summary.tools, tool);
      if (hasFailed(result)) include(summary.errors, "tool_failed");
      reading.asked = agent?.model === TOOL_CALLER_NAME ? undefined : agent?.model;
      return {
        tool,
        tally: { toolCalls: 1, toolMs: result.durationMs, toolErrors: Number(hasFailed(result)) },
      };
    }
    case "run.end": {
      const { error } = data as unknown as Ending;
      if (scope) delete agents[scope];
      if (scope || !error) return undefined;
      include(summary.errors, `${error.code}`);
      const model = NOT_A_MODELS.includes(error.code) ? undefined : reading.asked;
      return { model, tally: { failedRuns: 1, modelErrors: Number(!!model) } };
    }
    default:
      return undefined;
  }
}

/** The failures that may end a run while a reply is due, and that the model has not caused. */
const NOT_A_MODELS = ["run_failed", "node_failed", "store_failed", "not_serializable", "invalid_argument"];

/** The tool that a subagent works for. */
function toolAbove({ agents }: Reading, scope: string): string | undefined {
  let outer = "";
  for (const segment of scope.split("/").slice(1)) {
    const tool = agents[outer] && toolOfScope(segment);
    if (tool && agents[outer]?.calls.includes(tool)) return tool;
    outer += `/${segment}`;
  }
}
