import { runGroup } from "./portable.fixture.js";

/** Runs the tests of `storeFiles`, `virtualShell` and the tools on them, once for each load of the bundle. `open` gives a new store. */
export async function runWorkspaceSuite(open: () => unknown) {
  globalThis.openTestStore = open;
  return [
    ...(await runGroup("storeFiles", () => import("../../src/adapters/files/store-files.test.js"))),
    ...(await runGroup("virtualShell", () => import("../../src/tools/virtual-shell/virtual-shell.test.js"))),
    ...(await runGroup("tools", () => import("../../src/tools/portable.test.js"))),
  ];
}
