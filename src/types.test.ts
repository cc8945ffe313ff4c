import { fileURLToPath } from "node:url";
import ts from "typescript";
import { expect, test } from "vitest";

test("the public types infer what users write, and catch their mistakes", () => {
  const program = ts.createProgram([fileURLToPath(new URL("types.test-d.ts", import.meta.url))], {
    strict: true,
    skipLibCheck: true,
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ES2023,
  });
  const faults = program.getSemanticDiagnostics(program.getSourceFile(program.getRootFileNames()[0]));
  const host = { getCanonicalFileName: String, getCurrentDirectory: process.cwd, getNewLine: () => "\n" };
  expect(ts.formatDiagnostics(faults, host)).toBe("");
});
