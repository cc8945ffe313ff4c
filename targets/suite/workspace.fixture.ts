import { runGroup } from "./portable.fixture.js";

/** Runs the tests of `storeFiles` and `virtualShell`, once for each load of the bundle. `open` gives a new store. */
export async function runWorkspaceSuite(open: () => unknown) {
  globalThis.openTestStore = open;
  return [
    ...(await runGroup("storeFiles", () => import("../../src/adapters/files/store-files.test.js"))),
    ...(await runGroup("virtualShell", () => import("../../src/tools/virtual-shell/virtual-shell.test.js"))),
  ];
}
