import type { Offer, Runnable } from "../../../../src/adapters/catalog.js";
import { graphOf } from "../../../../src/adapters/inspector/runnables.js";
import { Agent } from "../../../../src/core/agent/agent.js";
import { CompiledGraph } from "../../../../src/core/graph/compiled-graph.js";
import type { Store } from "../../../../src/core/ports/store.js";
import { Team } from "../../../../src/core/teams/team.js";
import { usageError } from "../exit.js";

/** The same agents, graphs and teams, on the store that is inspected. */
export function onStore({ agent, agents = {}, workflows = {}, teams = {} }: Offer, store: Store): Offer {
  const moved = <Own extends Runnable>(own: Own, name: string): Own => {
    if (own instanceof Agent) return new Agent({ ...own.options, store }) as never;
    if (own instanceof Team) return new Team({ ...own.options, store }) as never;
    const graph = graphOf(own);
    if (graph) return new CompiledGraph(graph.definition, store) as never;
    throw usageError(
      `"${name}" is not of this copy of victor-edge. Use the project's own command: npx victor inspect.`,
    );
  };
  const all = <Own extends Runnable>(named: Readonly<Record<string, Own>>) =>
    Object.fromEntries(Object.entries(named).map(([name, own]) => [name, moved(own, name)]));
  return {
    agent: agent && moved(agent, "agent"),
    agents: all(agents),
    workflows: all(workflows),
    teams: all(teams),
  };
}
