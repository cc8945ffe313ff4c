// The outside half of a runtime's suite: it builds the bundle, and reports what happened inside.
import { fileURLToPath } from "node:url";
import { type BuildOptions, build } from "esbuild";
import { describe, expect, test } from "vitest";
import type { TestResult } from "./vitest.fixture.js";

/** One ES module with all that `entry` imports. Inside it, `vitest` is vitest.fixture.ts. */
export async function bundle(entry: URL, options: BuildOptions = {}): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(entry)],
    bundle: true,
    write: false,
    format: "esm",
    target: "es2022",
    platform: "browser",
    // The package says that it has no side effects, but a test file is nothing else.
    ignoreAnnotations: true,
    alias: {
      vitest: fileURLToPath(new URL("vitest.fixture.ts", import.meta.url)),
      "node:zlib": fileURLToPath(new URL("../../src/tools/virtual-shell/no-zlib.ts", import.meta.url)),
    },
    ...options,
  });
  return outputFiles[0].text;
}

/** Declares a test for each result from another runtime. */
export function report(title: string, results: TestResult[]): void {
  if (!results.length) throw new Error(`No test ran in ${title}.`);
  describe(title, () => {
    for (const { name, error } of results) {
      test(name, () => {
        if (error !== undefined) throw new Error(error);
      });
    }
  });
}

/** What `askRealModel` of agents.fixture.ts should return. */
export const REAL_ANSWER = {
  status: "done",
  text: expect.stringContaining("Valparaiso"),
  paths: ["trip.txt"],
};
