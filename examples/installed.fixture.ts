import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { workspace } from "../targets/node/scratch.fixture.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** A project for one test, empty or a copy of an example, with the built package in its node_modules and our dependencies above it. */
export function installed(name?: string): string {
  const app = workspace();
  if (name) cpSync(join(ROOT, "examples", name), app, { recursive: true });
  for (const part of ["dist", "package.json"]) {
    cpSync(join(ROOT, part), join(app, "node_modules/victor-edge", part), { recursive: true });
  }
  symlinkSync(join(ROOT, "node_modules"), join(app, "../node_modules"), "junction");
  const dependencies = { "victor-edge": "*", hono: "*", zod: "*" };
  writeFileSync(join(app, "package.json"), JSON.stringify({ type: "module", dependencies }));
  return app;
}

/** The code block of a page of the manual that holds `words`. */
export function example(page, words) {
  const text = readFileSync(new URL(`../docs/${page}.md`, import.meta.url), "utf8");
  return [...text.matchAll(/^```\w+\n(.*?)^```/gms)].find(([, code]) => code.includes(words))[1];
}
