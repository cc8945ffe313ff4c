// Finds the agent, graph or team of a thread, also of one that the server did not begin.
import { Agent } from "../../core/agent/agent.js";
import { Session } from "../../core/agent/session.js";
import { CompiledGraph } from "../../core/graph/compiled-graph.js";
import { START } from "../../core/graph/definition.js";
import { stepsOf } from "../../core/graph/steps.js";
import type { History } from "../../core/journal/entry.js";
import { latestTurnOf, turnsOf } from "../../core/journal/turns.js";
import { split } from "../../core/records/owners.js";
import type { Catalog, Offered, Runnable } from "../catalog.js";
import { readTarget } from "../http/targets.js";

/** A team has one inside. */
export function graphOf(runnable: Runnable | undefined): CompiledGraph<object> | undefined {
  const graph = (runnable as { graph?: unknown } | undefined)?.graph ?? runnable;
  return graph instanceof CompiledGraph ? graph : undefined;
}

/** The one that the thread names if it fits, or else the one that fits best. To run another's thread would spoil it. */
export async function offeredFor(
  catalog: Catalog,
  thread: string,
  history: History,
): Promise<Offered | undefined> {
  const [kind, name] = await readTarget(catalog.store, thread, split(thread).thread);
  const fitOf = turnsOf(history).at(-1)?.kind === "agent" ? agentFit(history) : graphFit(history);
  const ranked = catalog.all.map((offered) => {
    const isNamed = offered.kind === kind && offered.name === name;
    const fit = isNamed && offered.kind === "tools" ? 1 : fitOf(offered.runnable);
    return { offered, fit: fit && fit + (isNamed ? 10 : 0) };
  });
  return ranked.filter(({ fit }) => fit > 0).sort((a, b) => b.fit - a.fit)[0]?.offered;
}

/** An agent fits if it has the tools that are due, and half of those that the thread was offered. */
function agentFit(history: History): (runnable: Runnable) => number {
  const { setup, openCalls } = new Session(history);
  const offered = setup?.tools.map(({ name }) => name) ?? [];
  const due = openCalls.map(({ name }) => name).filter((name) => offered.includes(name));
  return (agent) => {
    if (!(agent instanceof Agent) || !due.every((name) => agent.hasTool(name))) return 0;
    const share = offered.length ? offered.filter((name) => agent.hasTool(name)).length / offered.length : 1;
    return share < 0.5 ? 0 : share + Number(agent.options.system === setup?.system);
  };
}

/** A graph fits if it has every node of the latest turn. */
function graphFit(history: History): (runnable: Runnable) => number {
  const steps = stepsOf(latestTurnOf(history));
  const seen = new Set(steps.flatMap(({ ran, next }) => [...ran, ...next.map(({ node }) => node)]));
  seen.delete(START);
  return (runnable) => {
    const nodes = graphOf(runnable)?.definition.nodes;
    return nodes && [...seen].every((node) => nodes.has(node)) ? (seen.size + 1) / (nodes.size + 1) : 0;
  };
}
