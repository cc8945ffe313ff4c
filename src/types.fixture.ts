import { fileURLToPath } from "node:url";
import ts from "typescript";

/** What a strict compiler says of one file, or "" if it has no fault. */
export function typeFaults(file: URL): string {
  const program = ts.createProgram([fileURLToPath(file)], {
    strict: true,
    skipLibCheck: true,
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ES2023,
  });
  const faults = program.getSemanticDiagnostics(program.getSourceFile(program.getRootFileNames()[0]));
  const host = { getCanonicalFileName: String, getCurrentDirectory: process.cwd, getNewLine: () => "\n" };
  return ts.formatDiagnostics(faults, host);
}
