import { distance } from "fastest-levenshtein";
import type { TurnContext } from "../../agent/middleware.js";
import { EFFECTS, type Effect, effectsOf, type Tool } from "../../agent/tool.js";
import { invalidArgument } from "../../errors.js";
import { checkChoice, checkOptions, isSpeltAlike } from "../../options.js";
import { ASK, DENY, type Rule, type RuleContext, type Ruling } from "../rule.js";

/**
 * Selects tools for a rule, by name or by effect, as in `["shell", "git_*", { effect: "network" }]`. A `*`
 * can only end a name.
 */
export type ToolList = readonly (string | { effect: Effect })[];

function listOf(list: ToolList): (tool: Tool) => boolean {
  const isItem = (item: ToolList[number]) => (typeof item === "string" ? !/\*./.test(item) : item?.effect);
  if (!Array.isArray(list) || !list.every(isItem))
    throw invalidArgument(
      'List the tools, as in ["shell", "git_*", { effect: "network" }]. A * can only end a name.',
    );
  for (const item of list) {
    if (typeof item === "string") continue;
    checkOptions("An item of a list of tools", item as { effect: Effect }, ["effect"]);
    checkChoice("effect", item.effect, EFFECTS);
  }
  return (tool) =>
    list.some((item) => {
      if (typeof item !== "string") return effectsOf(tool).includes(item.effect);
      return item.endsWith("*") ? tool.name.startsWith(item.slice(0, -1)) : tool.name === item;
    });
}

/** A policy rule that denies every tool that is not listed. An empty list denies all. */
export function allowTools(list: ToolList): Rule {
  const has = listOf(list);
  return {
    name: "allowTools",
    toolCall: ({ tool }) =>
      has(tool) ? undefined : { decision: DENY, reason: `${tool.name} may not be used.` },
  };
}

/** A name that is one slip away from the tool's, and is no tool's, was surely meant for it. The call is then denied. */
function misspelt(list: ToolList, { name }: Tool, ctx: RuleContext): Ruling<object> {
  const { tools = [] } = (ctx ?? {}) as Partial<TurnContext>;
  const isNear = (item: string) =>
    isSpeltAlike(item, name) || (name.length > 3 && distance(item, name) === 1);
  const near = list.find(
    (item) =>
      typeof item === "string" &&
      !item.endsWith("*") &&
      isNear(item) &&
      !tools.some((tool) => tool.name === item),
  );
  return near
    ? { decision: DENY, reason: `A rule names "${near}", which is no tool. Did it mean "${name}"?` }
    : undefined;
}

/**
 * A policy rule that denies every call of the listed tools. It also denies a tool whose name the list seems
 * to misspell.
 */
export function denyTools(list: ToolList): Rule {
  const has = listOf(list);
  return {
    name: "denyTools",
    toolCall: ({ tool }, ctx) =>
      has(tool) ? { decision: DENY, reason: `${tool.name} may not be used.` } : misspelt(list, tool, ctx),
  };
}

/**
 * A policy rule that asks for approval before each call of the listed tools. It denies a tool whose name the
 * list seems to misspell.
 */
export function askOnTools(list: ToolList): Rule {
  const has = listOf(list);
  return {
    name: "askOnTools",
    toolCall: ({ tool }, ctx) =>
      has(tool) ? { decision: ASK, reason: `${tool.name} needs approval.` } : misspelt(list, tool, ctx),
  };
}

/**
 * A policy rule that keeps the thread away from remote models and embedders, and denies every tool that has
 * the effect `network`.
 */
export function airgap(): Rule {
  return { ...denyTools([{ effect: "network" }]), name: "airgap", localOnly: true };
}
