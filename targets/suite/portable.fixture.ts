// The inside half of a runtime's suite. Bundle a file that calls these with `bundle` from host.fixture.ts.
import { sealed } from "../../src/adapters/sync/sync.fixture.js";
import { storeConformance } from "../../src/testing/index.js";
import { runDeclared, type TestResult, test } from "./vitest.fixture.js";

/** Loaded on demand, since workerd allows no timers or randomness while it starts. */
const TEST_FILES = {
  agent: () => import("../../src/core/agent/agent.test.js"),
  approval: () => import("../../src/core/agent/approval.test.js"),
  threads: () => import("../../src/core/agent/threads.test.js"),
  middleware: () => import("../../src/core/agent/middleware.test.js"),
  graph: () => import("../../src/core/graph/graph.test.js"),
  interrupts: () => import("../../src/core/graph/interrupts.test.js"),
  workflows: () => import("../../src/core/workflows/compile.test.js"),
  nearest: () => import("../../src/embeddings/search/nearest.test.js"),
  index: () => import("../../src/embeddings/search/search-index.test.js"),
  sync: () => import("../../src/embeddings/search/sync.test.js"),
  keywords: () => import("../../src/embeddings/search/keywords/keywords.test.js"),
  passages: () => import("../../src/embeddings/search/passages.test.js"),
  devices: () => import("../../src/adapters/sync/sync.test.js"),
  budget: () => import("../../src/core/budget/budget.test.js"),
  policy: () => import("../../src/core/policy/policy.test.js"),
  crashes: () => import("../../src/core/graph/crashes.test.js"),
};

/** Runs the tests that `declare` declares, under a title. It is a failure if there are none. */
export async function runGroup(title: string, declare: () => unknown): Promise<TestResult[]> {
  await declare();
  const results = await runDeclared();
  if (!results.length) results.push({ name: "has tests", error: "No test ran." });
  return results.map((result) => ({ ...result, name: `${title} > ${result.name}` }));
}

/** Runs a port's conformance suite, each case on a new subject. */
export function runConformance(title: string, cases, open: () => unknown): Promise<TestResult[]> {
  return runGroup(title, () => {
    for (const { name, run } of cases) test(name, async () => run(await open()));
  });
}

/** Runs the agent, graph, index and store tests, once for each load of the bundle. `open` gives a new, empty store. */
export async function runPortableSuite(open: () => unknown): Promise<TestResult[]> {
  globalThis.openTestStore = open;
  const results = await runConformance("store", storeConformance, open);
  results.push(
    ...(await runConformance("encrypted store", storeConformance, async () => sealed(await open()))),
  );
  for (const [title, load] of Object.entries(TEST_FILES)) results.push(...(await runGroup(title, load)));
  return results;
}

/** Teams and the harness add no kind of entry or query to those above, so one store of each runtime is enough for them. */
export async function runTeamSuite(open: () => unknown): Promise<TestResult[]> {
  globalThis.openTestStore = open;
  return [
    ...(await runGroup("formations", () => import("../../src/core/teams/formations.test.js"))),
    ...(await runGroup("teams", () => import("../../src/core/teams/team.test.js"))),
    ...(await runGroup("small models", () => import("../../src/tools/harness/harness.test.js"))),
  ];
}
