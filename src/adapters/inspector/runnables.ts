// Finds the agent, graph or team of a thread, also of one that the server did not begin.
import { Agent } from "../../core/agent/agent.js";
import { Session } from "../../core/agent/session.js";
import { CompiledGraph } from "../../core/graph/compiled-graph.js";
import { START } from "../../core/graph/definition.js";
import { stepsOf } from "../../core/graph/steps.js";
import type { History } from "../../core/journal/entry.js";
import { latestTurnOf, servedIn, turnsOf } from "../../core/journal/turns.js";
import { split } from "../../core/records/owners.js";
import type { Catalog, Offered, Runnable } from "../catalog.js";
import { readTarget } from "../http/targets.js";

/** A team has one inside. */
export function graphOf(runnable: Runnable | undefined): CompiledGraph<object> | undefined {
  const graph = (runnable as { graph?: unknown } | undefined)?.graph ?? runnable;
  return graph instanceof CompiledGraph ? graph : undefined;
}

/**
 * Those that may be the thread's own: the one that the server ran it with, or else all that fit it best. To run
 * it with another would spoil it, so more than one is no answer.
 */
export async function offeredFor(catalog: Catalog, thread: string, history: History): Promise<Offered[]> {
  const [kind, name] = await readTarget(catalog.store, thread, split(thread).thread);
  const fitOf = turnsOf(history).at(-1)?.kind === "agent" ? agentFit(history) : graphFit(history);
  const isNamed = (offered: Offered) =>
    name
      ? offered.kind === kind && offered.name === name
      : offered === catalog.all[0] && !!servedIn(thread, history.entries);
  const named = catalog.all.find(isNamed);
  if (named && (named.kind === "tools" || fitOf(named.runnable))) return [named];
  const fits = new Map(catalog.all.map(({ runnable }) => [runnable, fitOf(runnable)]));
  const best = Math.max(...fits.values());
  return [...fits].flatMap(
    ([runnable, fit]) => (fit && fit === best && catalog.all.find((own) => own.runnable === runnable)) || [],
  );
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
    return Number(!!nodes && [...seen].every((node) => nodes.has(node)));
  };
}
