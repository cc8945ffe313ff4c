import { cpSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { workspace } from "../targets/node/scratch.fixture.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** A copy of an example for one test, with the built package in its node_modules and our dependencies above it. */
export function installed(example: string): string {
  const app = workspace();
  cpSync(join(ROOT, "examples", example), app, { recursive: true });
  for (const part of ["dist", "package.json"]) {
    cpSync(join(ROOT, part), join(app, "node_modules/victor-edge", part), { recursive: true });
  }
  symlinkSync(join(ROOT, "node_modules"), join(app, "../node_modules"), "junction");
  const dependencies = { "victor-edge": "*", hono: "*", zod: "*" };
  writeFileSync(join(app, "package.json"), JSON.stringify({ type: "module", dependencies }));
  return app;
}
