// The tests of the core, each on a new Postgres schema.
import { afterAll, afterEach, describe, test } from "vitest";
import { openStore } from "../../../src/adapters/postgres/index.js";
import { sealed } from "../../../src/adapters/sync/sync.fixture.js";
import { storeConformance } from "../../../src/testing/index.js";
import { startPostgres } from "./server.fixture.js";

const postgres = await startPostgres();
const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((store) => store.close())));
afterAll(() => postgres.stop());

const open = async (url) => opened[opened.push(await openStore(url ?? (await postgres.newSchema()))) - 1];
globalThis.openTestStore = () => open();

const KINDS = {
  "a store": open,
  "an encrypted store": async () => sealed(await open()),
  "a store behind PgBouncer": async () => open((await postgres.newDatabase()).pooled),
};
describe.each(Object.keys(KINDS))("%s", (kind) => {
  for (const { name, run } of storeConformance) test(name, async () => run(await KINDS[kind]()));
});

const FILES = {
  threads: () => import("../../../src/core/agent/threads.test.js"),
  approvals: () => import("../../../src/core/agent/approval.test.js"),
  turns: () => import("../../../src/core/agent/turns.test.js"),
  waiting: () => import("../../../src/core/agent/waiting.test.js"),
  graphs: () => import("../../../src/core/graph/graph.test.js"),
  interrupts: () => import("../../../src/core/graph/interrupts.test.js"),
  crashes: () => import("../../../src/core/graph/crashes.test.js"),
  teams: () => import("../../../src/core/teams/team.test.js"),
  formations: () => import("../../../src/core/teams/formations.test.js"),
  budgets: () => import("../../../src/core/budget/budget.test.js"),
  files: () => import("../../../src/adapters/files/store-files.test.js"),
  index: () => import("../../../src/embeddings/search/search-index.test.js"),
  sync: () => import("../../../src/adapters/sync/sync.test.js"),
};
for (const [title, load] of Object.entries(FILES)) describe(title, async () => void (await load()));
