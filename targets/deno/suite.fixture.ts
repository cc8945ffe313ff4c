// Runs the part of the suite that its argument names, and prints the results.
import { filesConformance, shellConformance } from "../../src/testing/index.js";
import { runConformance, runPortableSuite } from "../suite/portable.fixture.js";
import { localFiles, localShell, openStore } from "./index.js";

const [part] = Deno.args;
let made = 0;

/** One of the empty folders that the test has made, since the shell's permissions cannot make any. */
const emptyFolder = () => `work/${part}${made++}`;
const onEngine = () => runPortableSuite(() => openStore(`data/${part}${made++}.db`, { engine: part }));

const PARTS = {
  libsql: onEngine,
  builtin: onEngine,
  files: () => runConformance("files", filesConformance, () => localFiles(emptyFolder())),
  shell: () => runConformance("shell", shellConformance, () => localShell(emptyFolder())),
};
console.log(JSON.stringify(await PARTS[part]()));
