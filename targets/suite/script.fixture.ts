import { execFile } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll } from "vitest";
import { bundle } from "./host.fixture.js";

const NODE_MODULES = fileURLToPath(new URL("../../node_modules", import.meta.url));
/** Without the global `process`, vitest's colours read no variable, for which Deno would want permission. */
const BUILD = {
  external: [
    "node:*",
    "libsql",
    "pg",
    "libsql/promise",
    "onnxruntime-web",
    "proper-lockfile",
    "cross-spawn",
    "@temporalio/*",
  ],
  define: { process: "undefined" },
};

/**
 * A project folder with our dependencies and `entry` as its `main.js`, for Node or Deno. Call it at the top
 * of a test file, which removes the folder when it ends.
 */
export async function scriptProject(entry: URL, options = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "victor-script-")));
  afterAll(() => rmSync(folder, { recursive: true }));
  symlinkSync(NODE_MODULES, join(folder, "node_modules"), "junction");
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  writeFileSync(join(folder, "main.js"), await bundle(entry, { ...BUILD, ...options }));

  /** Runs a command in the folder, and returns the JSON that it prints. */
  const run = async ([program, ...args]: string[], env = process.env) =>
    JSON.parse((await promisify(execFile)(program, args, { cwd: folder, env })).stdout);
  return { folder, run };
}
