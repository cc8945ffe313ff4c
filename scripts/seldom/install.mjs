// Large packages that few tasks need, kept out of the install that a first `npm start` waits for.
// Transformers.js gets a newer sharp, since its own downloads a binary from outside the registry.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** The path of a file of one of these packages, which are installed if need be. */
export function seldom(path) {
  const file = fileURLToPath(new URL(`node_modules/${path}`, import.meta.url));
  const options = { cwd: new URL(".", import.meta.url), stdio: ["ignore", 2, 2] };
  if (!existsSync(file)) execSync("npm ci --ignore-scripts --no-audit --no-fund --prefix .", options);
  return file;
}
