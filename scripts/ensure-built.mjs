// Lets `npm start` and `npm test` work on a fresh clone: installs when the lockfile is newer than the
// install, then builds. Progress goes to stderr, so that stdout stays the command's own.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./sources.mjs";

const modified = (file) => statSync(join(ROOT, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  console.error("Installing dependencies...");
  execSync("npm ci --include=dev --no-audit --no-fund", { cwd: ROOT, stdio: ["ignore", 2, 2] });
}
await import("./build.mjs");
