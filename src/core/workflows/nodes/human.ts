import { END } from "../../graph/definition.js";
import { Halt } from "../../journal/scope.js";
import { isPlainObject, type Json } from "../../json.js";
import type { NodeBody } from "../bindings.js";
import { labelOf } from "../expression/readings.js";
import { isName } from "../expression/script.js";
import type { NodeOf, WorkflowDefinition } from "../format.js";
import { fill, lookUp, referencesIn } from "../template.js";
import { labelAmong } from "./logic.js";

/**
 * What a workflow asks a person at a `hitl` (human in the loop) node. It is the `value` of that node's
 * interrupt.
 */
export interface HumanQuestion {
  /** The id of the node that asks. */
  node: string;
  type: NonNullable<NodeOf<"hitl">["hitl_type"]>;
  prompt: string;
  /** The values of the node's `context_keys`. */
  context: Record<string, Json>;
  choices?: string[];
  /** What an empty answer stands for. */
  default?: Json;
  /** For a node with a `timeout`: when that ends, in ISO 8601. */
  expiresAt?: string;
  /** Why the last answer was not taken. */
  problem?: string;
}

const REFUSAL = /^(?:false|reject|den[yi]|decline|cancel|abort|stop)(?:l?e?d)?$/;
const CONSENT = /^(?:true|approve|accept|confirm|continue|proceed|ok)(?:e?d)?$/;

export function humanBody(node: NodeOf<"hitl">, workflow: WorkflowDefinition): NodeBody {
  const { id, hitl_type = "approval", choices, fallback, default_value, timeout } = node;
  // A gate whose answer nothing reads would let a "no" through.
  const isGate = hitl_type !== "input" && hitl_type !== "choice" && !isRead(node, workflow);
  // A node that calls itself an approval, and whose choice nothing shows, can have only one choice that approves.
  const stops = (answer: unknown) =>
    REFUSAL.test(labelOf(answer)) ||
    (!!choices &&
      !!node.hitl_type &&
      answer !== choices[0] &&
      !CONSENT.test(labelOf(answer)) &&
      !isMentioned(node, workflow));
  return async (state, ctx) => {
    const question = {
      node: id,
      type: hitl_type,
      prompt: fill(node.prompt, state).trim() || (node.name ?? id),
      context: Object.fromEntries(node.context_keys.map((key) => [key, lookUp(state, key)])),
      choices,
      default: default_value,
    };
    for (let [round, problem] = [1, undefined as string | undefined]; ; round++) {
      const askedAt = timeout ? await ctx.step(`asked ${round}`, () => Date.now()) : 0;
      const expiresAt = timeout ? new Date(askedAt + timeout * 1000).toISOString() : undefined;
      const given = await ctx.interrupt({ ...question, expiresAt, problem });
      const isLate =
        expiresAt && (await ctx.step(`answered ${round}`, () => Date.now())) > Date.parse(expiresAt);
      const answer = understood(node, given === null || given === "" ? (default_value ?? given) : given);
      const rejects = answer === false || (isGate && answer !== undefined && stops(answer));

      // A no counts whenever it comes. Any other answer that is late is not used.
      if (isLate && !rejects) {
        if (fallback === "abort") throw new Halt("timeout");
        if (fallback !== "retry")
          return { [node.output ?? id]: fallback === "skip" ? null : (default_value ?? null) };
        problem = `The answer came after the ${timeout} s that this step allows. Answer again.`;
      } else if (answer === undefined)
        problem = `Answer with one of: ${(choices ?? ["yes", "no"]).join(", ")}.`;
      else if (rejects && fallback === "retry") problem = "This step needs approval to go on.";
      else if (rejects && (fallback === "abort" || isGate)) throw new Halt("denied");
      else return { [node.output ?? id]: answer };
    }
  };
}

/** Whether a condition that may be a function follows the node, or an expression or another node's inputs name its answer. */
function isRead({ id, output = id, next }: NodeOf<"hitl">, { nodes }: WorkflowDefinition): boolean {
  const names = (text: string) => text.split(/[^\p{L}\p{N}_]/u).includes(output);
  return nodes.some((other) => {
    if (other.type === "condition")
      return (next.includes(other.id) && isName(other.condition)) || names(other.condition);
    if (other.type === "transform") return names(other.transform);
    const isCode = other.type === "compute" || other.type === "handler";
    const read = isCode ? [...Object.values(other.input_mapping ?? {}), ...referencesIn(other.inputs)] : [];
    return read.some((path) => path.replace(/^\$(ctx|state)\./, "").split(".")[0] === output);
  });
}

/** Whether the answer is the run's result, or a goal or a prompt may show it. */
function isMentioned({ id, output = id, next }: NodeOf<"hitl">, { nodes }: WorkflowDefinition): boolean {
  const names = (node: object) =>
    JSON.stringify({ ...node, id: "", next: [], branches: [] }).includes(output);
  return next.every((target) => target === END) || nodes.some((other) => other.id !== id && names(other));
}

/** A choice, free input, or a yes or no. `false` always rejects, and `undefined` is an answer that does not fit. */
function understood({ hitl_type, choices }: NodeOf<"hitl">, given: unknown): unknown {
  const answer = isPlainObject(given) && typeof given.approved === "boolean" ? given.approved : given;
  const label = labelOf(answer);
  const verdict = /^(true|y)$/.test(label) ? true : /^(false|n)$/.test(label) ? false : undefined;
  if (choices) return labelAmong(choices, answer) ?? (verdict === false ? false : undefined);
  return hitl_type === "input" || hitl_type === "choice" ? answer : verdict;
}
