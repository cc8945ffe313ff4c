import { sealed } from "../../src/adapters/sync/sync.fixture.js";
import { memoryStore } from "../../src/index.js";
import { filesConformance, shellConformance, storeConformance } from "../../src/testing/index.js";
import { virtualShell } from "../../src/tools/virtual-shell/index.js";
import { runConformance, runPortableSuite, runTeamSuite } from "../suite/portable.fixture.js";
import { runWorkspaceSuite } from "../suite/workspace.fixture.js";
import { openStore, opfsFiles } from "./index.js";

/** The tests close no store, and each has a worker. None of them uses more than this many at once. */
const MAX_OPEN = 6;
const stores = [];

async function newStore() {
  if (stores.length === MAX_OPEN) await stores.shift().close();
  const store = await openStore(crypto.randomUUID());
  stores.push(store);
  return store;
}

const newFiles = () => opfsFiles(crypto.randomUUID());

const runFilesSuite = async () => [
  ...(await runConformance("opfsFiles", filesConformance, newFiles)),
  ...(await runConformance("virtualShell on opfsFiles", shellConformance, () => virtualShell(newFiles()))),
];

/** The part of `runSuite` that is quick enough for every engine. */
globalThis.runConformanceSuites = async () => [
  ...(await runConformance("store", storeConformance, newStore)),
  ...(await runConformance("encrypted store", storeConformance, async () => sealed(await newStore()))),
  ...(await runFilesSuite()),
];

/** Opening a store starts a worker, and the teams' tests open hundreds. */
globalThis.runSuite = async (isThorough) => [
  ...(await runPortableSuite(newStore)),
  ...(await runTeamSuite(isThorough ? newStore : memoryStore)),
  ...(await runWorkspaceSuite(newStore)),
  ...(await runFilesSuite()),
];
