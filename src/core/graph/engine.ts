import { invalidArgument } from "../errors.js";
import { childOrigin } from "../journal/child-run.js";
import { contextOf } from "../journal/context.js";
import { Halt, Pause, type Scope, settle } from "../journal/scope.js";
import type { StopReason } from "../journal/turns.js";
import { isPlainObject } from "../json.js";
import { applyChanges, type State } from "./changes.js";
import { shownState, withoutCopies } from "./copied-state.js";
import { type Definition, type Limits, START, type Task } from "./definition.js";
import { type Execute, NodeRun } from "./node-run.js";
import { merge, type Reducers, type Writes } from "./reducers.js";
import { type RouterContext, route } from "./routing.js";
import { progressOf, type StepData, SUBGRAPH, stepsOf } from "./steps.js";
import { updatesOf } from "./subgraph.js";
import { readyTasks } from "./topology.js";

const DEFAULT_MAX_STEPS = 1000;

/** Merges the writes of a step and routes on from them. */
async function conclude(
  graph: Definition,
  before: State,
  step: readonly Writes[],
  waiting: readonly Task[],
  ctx: RouterContext,
): Promise<[StepData, State]> {
  const changes = merge(before, step, graph.reducers);
  const state = applyChanges(before, changes);
  const ran = [...new Set(step.map(({ node }) => node))];
  return [{ ran, changes, next: await route(graph, ran, waiting, state, ctx) }, state];
}

/** The step that takes in an input. */
export async function inputStep(
  graph: Definition,
  state: State,
  input: unknown,
  ctx: RouterContext,
): Promise<StepData> {
  const [data] = await conclude(
    graph,
    state,
    [{ node: START, updates: asUpdates(input, "The input") }],
    [],
    ctx,
  );
  return data;
}

function asUpdates(update: unknown, what: string): State[] {
  if (update === undefined || update === null) return [];
  if (isPlainObject(update)) return [update];
  throw invalidArgument(`${what} must be an object with the keys to change.`);
}

/** What a subgraph has from the graphs around it. */
interface Outer {
  /** The state that it begins with, which is not stored again. */
  state: State;
  reducers: Reducers<State>;
}

/** Runs steps from wherever the scope's journal ends. */
export async function advance(
  graph: Definition,
  scope: Scope,
  limits: Limits,
  outer?: Outer,
): Promise<StopReason | undefined> {
  const { maxSteps = graph.maxSteps ?? DEFAULT_MAX_STEPS, maxConcurrency = graph.maxConcurrency } = limits;
  let { state, steps: firstStep } = progressOf(scope, outer?.state);
  const reducers = outer ? { ...outer.reducers, ...graph.reducers } : graph.reducers;
  let last = stepsOf(scope).at(-1) as StepData;

  const execute: Execute = async (body, seen, visit) => {
    if (typeof body === "function") {
      const [opening, shown] = [state, isPlainObject(seen) ? shownState(seen, reducers) : seen];
      const updates = asUpdates(await body(shown as never, contextOf(visit)), "What a node returns");
      return updates.map((update) => withoutCopies(update, opening, graph.reducers, reducers));
    }
    return visit.child(SUBGRAPH, { origin: childOrigin(visit, SUBGRAPH) }).visit(async (inner) => {
      if (!inner.entries.length)
        inner.write("graph.step", await inputStep(body, seen, undefined, inner.environment));
      const reason = await advance(body, inner, limits, { state: seen, reducers });
      if (reason) throw new Halt(reason);
      return updatesOf(stepsOf(inner), seen, body, graph);
    });
  };

  for (let step = firstStep; ; step++) {
    const held = graph.interruptAfter?.filter((node) => last.ran.includes(node));
    if (held?.length) {
      await settle(
        held.map(async (node) =>
          scope.ask(`after:${node}:${step - 1}`, { node, when: "after" }, "breakpoint"),
        ),
      );
    }
    if (!last.next.length) return undefined;
    if (step - firstStep >= maxSteps) return "max_steps";

    const ready = new Set(readyTasks(graph, last.next));
    const runs: NodeRun[] = [];
    const waiting: Task[] = [];
    last.next.forEach((task, index) => {
      if (ready.has(task)) runs.push(new NodeRun(graph, scope, task, step, index, execute));
      else waiting.push(task);
    });
    const lone = runs.length === 1 ? runs[0] : undefined;
    // A lone node's update is stored as part of its step. One with siblings is stored as soon as it ends.
    if (lone) await lone.run(state);
    else await inParallel(runs, maxConcurrency, (run) => run.run(state).then(() => run.store()));

    try {
      [last, state] = await conclude(graph, state, runs, waiting, scope.environment);
      scope.write("graph.step", outer ? { ...last, updates: runs.flatMap((run) => run.updates) } : last);
    } catch (error) {
      lone?.store();
      throw error;
    }
    lone?.announce();
  }
}

/** A pause lets the rest go on, so that all the questions are asked at once. A failure starts no more. */
async function inParallel<T>(
  items: readonly T[],
  limit = Infinity,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const started: Promise<void>[] = [];
  let failed = false;
  const worker = async () => {
    while (!failed && started.length < items.length) {
      const running = work(items[started.length] as T);
      started.push(running);
      await running.catch((error) => {
        failed ||= !(error instanceof Pause);
      });
    }
  };
  await Promise.all(items.slice(0, limit).map(worker));
  await settle(started);
}
