import { checkCounts, invalidArgument } from "../../errors.js";
import { getOwn, isPlainObject } from "../../json.js";
import { checkOptions } from "../../options.js";
import { ASK, DENY, type Rule } from "../rule.js";

/** How many tool calls `limitCalls()` allows in one turn. */
export interface CallLimits {
  /** The most calls of all tools together, including those of subagents. */
  total?: number;
  /** The most calls of single tools, by name, as in `{ web_fetch: 5 }`. */
  perTool?: Readonly<Record<string, number>>;
}

/** A policy rule that denies tool calls past a limit, and tells the model to finish with what it has. */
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

/** The costs of one turn at which `limitCost()` steps in. Give at least one. */
export interface CostLimits {
  /** Once the turn has cost this many US dollars, each tool call needs approval. */
  ask?: number;
  /** Once the turn has cost this many US dollars, each tool call is denied. */
  deny?: number;
}

/**
 * A policy rule that asks about or denies tool calls once a turn has cost too much. To limit the model calls
 * themselves, use `budget`.
 */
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
