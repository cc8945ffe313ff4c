// Runs the portable suite on SQLite files, and the conformance suites of local files and the shell, in the current folder.
import { mkdtempSync } from "node:fs";
import { filesConformance, shellConformance } from "../../src/testing/index.js";
import { localFiles } from "../node/files.js";
import { localShell } from "../node/shell.js";
import { openStore } from "../node/store.js";
import { runConformance, runPortableSuite } from "../suite/portable.fixture.js";

const results = [
  ...(await runPortableSuite(() => openStore(`${crypto.randomUUID()}.db`))),
  ...(await runConformance("files", filesConformance, () => localFiles(mkdtempSync("files")))),
  ...(await runConformance("shell", shellConformance, () => localShell(mkdtempSync("shell")))),
];
await Bun.write(Bun.stdout, JSON.stringify(results));
