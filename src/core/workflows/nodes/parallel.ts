import { withAbort } from "../../async.js";
import { VictorError } from "../../errors.js";
import { type NodeOptions, START } from "../../graph/definition.js";
import { append } from "../../graph/reducers.js";
import { StateGraph } from "../../graph/state-graph.js";
import type { RunContext } from "../../journal/context.js";
import { Halt, Pause } from "../../journal/scope.js";
import { canonicalJson, getOwn, isPlainObject } from "../../json.js";
import type { NodeBody } from "../bindings.js";
import type { WorkflowState } from "../expression/environment.js";
import type { NodeOf } from "../format.js";

export type BuiltNode = [id: string, body: NodeBody, options: NodeOptions];

/** What one child wrote, or why it failed. */
type Ended = { id: string; update: WorkflowState; error?: undefined } | { id: string; error: unknown };

/**
 * Runs nodes on `state`, as a graph of their own whose state is the list of their updates. So the workflow's
 * state is not stored again. There are no updates if `signal` ended it.
 */
async function runTogether(
  nodes: readonly BuiltNode[],
  state: WorkflowState,
  options: { parent: RunContext; key?: string; signal?: AbortSignal },
): Promise<WorkflowState[]> {
  const graph = new StateGraph<{ updates: WorkflowState[] }>({ reducers: { updates: append } });
  for (const [id, body, settings] of nodes) {
    const run = async (_: unknown, ctx: RunContext) => ({ updates: [(await body(state, ctx)) ?? {}] });
    graph.addNode(id, run, settings).addEdge(START, id);
  }
  const { reason, state: ended } = await graph.compile().invoke({ updates: [] }, options);
  if (reason && reason !== "aborted") throw new Halt(reason);
  return ended.updates;
}

/** Runs one node, with its retries, and gives its failure as a value. `undefined` if `signal` ended it. */
export async function runApart(
  node: BuiltNode,
  state: WorkflowState,
  parent: RunContext,
  signal?: AbortSignal,
): Promise<Ended | undefined> {
  const [id] = node;
  try {
    const [update] = await runTogether([node], state, { parent, key: id, signal });
    return update && { id, update };
  } catch (error) {
    if (error instanceof Pause || error instanceof Halt || parent.signal.aborted) throw error;
    return { id, error };
  }
}

export function parallelBody(node: NodeOf<"parallel">, children: readonly BuiltNode[]): NodeBody {
  const { join_strategy: strategy = "all" } = node;
  return async (state, parent) => {
    if (strategy === "all" || strategy === "merge") {
      const updates = await runTogether(children, state, { parent });
      const written = updates.map((update, index) => ({ id: children[index]?.[0] as string, update }));
      return joined(written, state, strategy === "merge");
    }
    const ended = await withAbort([], (others) =>
      Promise.all(
        children.map(async (child) => {
          const own = await runApart(child, state, parent, others.signal);
          if (others.signal.aborted) return [];
          if (strategy === "first" && own && "update" in own) others.abort();
          return own ?? [];
        }),
      ),
    );
    const succeeded = ended.flat().filter((own) => "update" in own);
    if (!succeeded.length) throw ended.flat()[0]?.error;
    return joined(succeeded, state, false);
  };
}

/** As with a graph's branches, two writes to one key are a conflict, unless each only adds to it and they may `merge`. */
function joined(
  written: readonly { id: string; update: WorkflowState }[],
  state: WorkflowState,
  merges: boolean,
) {
  const values = new Map<string, { id: string; value: unknown }>();
  for (const { id, update } of written) {
    for (const [key, value] of Object.entries(update)) {
      if (key.startsWith("_")) continue;
      const earlier = values.get(key);
      const both = earlier && merges ? merged(getOwn(state, key), earlier.value, value) : undefined;
      if (earlier && both === undefined) {
        const advice = merges
          ? "Only what they add to a list or a map can be merged."
          : 'Give each a key of its own, or use "join_strategy: merge".';
        throw new VictorError("write_conflict", `"${earlier.id}" and "${id}" both wrote "${key}". ${advice}`);
      }
      values.set(key, { id, value: earlier ? both : value });
    }
  }
  return Object.fromEntries(Array.from(values, ([key, { value }]) => [key, value]));
}

const same = (a: unknown, b: unknown) => canonicalJson(a) === canonicalJson(b);

/** What two children made of `base`, with the additions of both. `undefined` if that would lose a write. */
function merged(base: unknown, first: unknown, second: unknown): unknown {
  if (Array.isArray(first) && Array.isArray(second)) {
    const kept = base ?? [];
    const extend =
      Array.isArray(kept) && [first, second].every((list) => same(list.slice(0, kept.length), kept));
    return extend ? [...first, ...second.slice(kept.length)] : undefined;
  }
  if (!isPlainObject(first) || !isPlainObject(second)) return undefined;
  const before = isPlainObject(base) ? base : {};
  const fields: [string, unknown][] = [];
  for (const key of new Set([...Object.keys(first), ...Object.keys(second)])) {
    const [old, a, b] = [before, first, second].map((map) => getOwn(map, key));
    const isContested = !same(a, old) && !same(b, old);
    const value = isContested ? merged(old, a, b) : same(a, old) ? b : a;
    if (isContested && value === undefined) return undefined;
    fields.push([key, value]);
  }
  return Object.fromEntries(fields);
}
