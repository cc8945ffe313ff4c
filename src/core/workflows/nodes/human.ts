import { Halt } from "../../journal/scope.js";
import { isPlainObject, type Json } from "../../json.js";
import type { NodeBody } from "../bindings.js";
import type { NodeOf, WorkflowDefinition } from "../format.js";
import { fill, lookUp } from "../template.js";
import { labelAmong, labelOf } from "./logic.js";

/** The value of the interrupt that a `hitl` node raises. */
export interface HumanQuestion {
  node: string;
  type: NodeOf<"hitl">["hitl_type"];
  prompt: string;
  /** The values of the node's `context_keys`. */
  context: Record<string, Json>;
  choices?: string[];
  default?: Json;
  /** Why the last answer was not taken. */
  problem?: string;
}

const REFUSAL = /^(?:false|reject|deny|decline)$/;

export function humanBody(node: NodeOf<"hitl">, workflow: WorkflowDefinition): NodeBody {
  const { id, hitl_type, choices, fallback, default_value } = node;
  // A gate whose answer nothing reads would let a "no" through.
  const isGate = hitl_type !== "input" && hitl_type !== "choice" && !isRead(node, workflow);
  return async (state, ctx) => {
    const question = {
      node: id,
      type: hitl_type,
      prompt: fill(node.prompt, state).trim() || (node.name ?? id),
      context: Object.fromEntries(node.context_keys.map((key) => [key, lookUp(state, key)])),
      choices,
      default: default_value,
    };
    for (let problem: string | undefined; ; ) {
      const given = await ctx.interrupt({ ...question, problem });
      const answer = understood(node, given === null || given === "" ? (default_value ?? given) : given);
      const rejects = answer === false || (isGate && REFUSAL.test(labelOf(answer)));
      if (answer === undefined) problem = `Answer with one of: ${(choices ?? ["yes", "no"]).join(", ")}.`;
      else if (rejects && fallback === "abort") throw new Halt("denied");
      else if (rejects && fallback === "retry") problem = "This step needs approval to go on.";
      else return { [node.output ?? id]: answer };
    }
  };
}

/** Whether a condition follows the node, or an expression names its answer. */
function isRead({ id, output = id, next }: NodeOf<"hitl">, { nodes }: WorkflowDefinition): boolean {
  const names = (expression: string) => expression.split(/[^\p{L}\p{N}_]/u).includes(output);
  return nodes.some((other) =>
    other.type === "condition"
      ? next.includes(other.id) || names(other.condition)
      : other.type === "transform" && names(other.transform),
  );
}

/** A choice, free input, or a yes or no. `false` always rejects, and `undefined` is an answer that does not fit. */
function understood({ hitl_type, choices }: NodeOf<"hitl">, given: unknown): unknown {
  const answer = isPlainObject(given) && typeof given.approved === "boolean" ? given.approved : given;
  const label = labelOf(answer);
  const verdict = /^(true|y)$/.test(label) ? true : /^(false|n)$/.test(label) ? false : undefined;
  if (choices) return labelAmong(choices, answer) ?? (verdict === false ? false : undefined);
  return hitl_type === "input" || hitl_type === "choice" ? answer : verdict;
}
