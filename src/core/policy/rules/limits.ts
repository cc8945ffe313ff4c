import { checkCounts, invalidArgument } from "../../errors.js";
import { getOwn, isPlainObject } from "../../json.js";
import { checkOptions } from "../../options.js";
import { ASK, DENY, type Rule } from "../rule.js";

export interface CallLimits {
  /** Calls in one turn, with those of subagents. */
  total?: number;
  /** The same for each tool, by its name. */
  perTool?: Readonly<Record<string, number>>;
}

/** Denies calls past a limit, and tells the model to finish with what it has. */
export function limitCalls(limits: CallLimits): Rule {
  checkOptions("limitCalls()", limits, ["total", "perTool"]);
  const { total, perTool = {} } = limits;
  if (!isPlainObject(perTool))
    throw invalidArgument("perTool has a limit for each tool, as in { web_fetch: 5 }.");
  checkCounts(0, { total, ...perTool });
  return {
    name: "limitCalls",
    toolCall({ tool, nth }) {
      const own = getOwn(perTool, tool.name);
      if (nth.inRun > (total ?? Infinity))
        return { decision: DENY, reason: `All ${total} tool calls are used. Answer with what you have.` };
      if (nth.ofTool > (own ?? Infinity))
        return { decision: DENY, reason: `All ${own} calls of ${tool.name} are used. Go on without it.` };
      return undefined;
    },
  };
}

export interface CostLimits {
  /** US dollars in one turn, from which each call needs approval. */
  ask?: number;
  /** US dollars in one turn, from which no tool runs. */
  deny?: number;
}

/** Looks at what a turn has cost whenever it calls a tool. To bound the model calls themselves, use `budget`. */
export function limitCost(limits: CostLimits): Rule {
  checkOptions("limitCost()", limits, ["ask", "deny"]);
  const { ask = Infinity, deny = Infinity } = limits;
  if (!(ask >= 0 && deny >= 0 && Math.min(ask, deny) < Infinity))
    throw invalidArgument("limitCost needs `ask` or `deny`, in dollars.");
  return {
    name: "limitCost",
    toolCall({ usage }) {
      const { cost = 0 } = usage();
      const spent = `This turn has cost $${Number(cost.toPrecision(3))}.`;
      if (cost >= deny) return { decision: DENY, reason: `${spent} Answer with what you have.` };
      return cost >= ask ? { decision: ASK, reason: spent } : undefined;
    },
  };
}
