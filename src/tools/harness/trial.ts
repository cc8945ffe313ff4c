import { tryParseJson } from "../../core/json.js";
import { grammarOf } from "../code/tree-sitter.js";
import { shorten } from "../excerpt.js";
import { RUNNERS, runnerOf, type TestRunner } from "../run/test-runners.js";
import { extensionOf, fileNameOf } from "./names.js";
import type { Work } from "./task.js";

export interface Result {
  passes: boolean;
  /** What happened. */
  text: string;
}

/** Code that fails now, and passes once a bug is fixed. */
export interface Trial {
  run(): Promise<Result>;
  /** A quick command that exits with 0 if `run` may pass. */
  probe: string;
  /** The functions that the failing tests are named after. */
  clue?: string;
}

interface Report {
  passed: number;
  failed: number;
  failures: { name: string; message: string }[];
}

/**
 * The project's tests, if they run here. They run once now, since some may fail already. A change has to break
 * none. If some fail, they can be a bug's proof, and its fix has to mend one.
 */
export async function testsTrial(
  { job, files }: Work,
  path: string,
): Promise<{ run: Trial["run"]; asProof?: Trial } | undefined> {
  const runner = grammarOf(path) && job.has("run_tests") && (await job.once(() => runnerOf(files)));
  if (!runner) return undefined;
  const report = async () => {
    const { text, isError } = await job.call("run_tests", {});
    return isError ? undefined : (tryParseJson(text) as Report | undefined);
  };
  const before = await report();
  if (!before?.passed) return undefined;
  const allowing = (most: number) => async () => {
    const after = await report();
    if (!after?.passed) return { passes: false, text: "The tests no longer run." };
    const { passed, failed, failures } = after;
    if (!failed) return { passes: true, text: `The project's tests pass (${passed}).` };
    const isNew = ({ name }: { name: string }) => !before.failures.some((old) => old.name === name);
    const passes = failed <= most && (failures.length < failed || !failures.some(isNew));
    const { name = "", message = "" } = failures.find(isNew) ?? failures[0] ?? {};
    const example = passes ? "" : ` One is ${name}: ${shorten(message.replace(/\s+/g, " "), 200)}`;
    return { passes, text: `Failing tests: ${failed}, and ${before.failed} before.${example}` };
  };
  const names = before.failures.flatMap(({ name }) => name.match(/\b[Tt]est\w+/g)?.at(-1) ?? []).slice(0, 3);
  const words = (RUNNERS[runner] as TestRunner).command({ name: names[0], report: ".report" });
  const probe = words.flatMap((word) => (word ? inQuotes(word) : [])).join(" ");
  const clue = names.map((name) => `${name.replace(/^test_?/i, "")}()`).join(" ");
  return {
    run: allowing(before.failed),
    asProof: before.failed ? { run: allowing(before.failed - 1), probe, clue } : undefined,
  };
}

export const inQuotes = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/** Python that parses a file, and tries only its imports. */
const IMPORTS_OF = `import ast, sys
for line in ast.parse(open(sys.argv[1], "rb").read()).body:
  if isinstance(line, ast.ImportFrom) and not line.level: exec(ast.unparse(line))`;

/** Commands that compile a file, and neither run it nor write anything. */
const COMPILERS: Record<string, (path: string) => string> = {
  js: (path) => `node --check ${inQuotes(path)}`,
  py: (path) => `PYTHONPATH=src python3 -B -c ${inQuotes(IMPORTS_OF)} ${inQuotes(path)}`,
  go: (path) => `go build -o /dev/null ${inQuotes(path.slice(0, path.lastIndexOf("/")))}`,
};

/** Whether a new file compiles. Nothing, if that cannot be tried here or the error is not about this file. */
export async function compiled({ job }: Work, path: string): Promise<Result | undefined> {
  const command = COMPILERS[extensionOf(path).slice(1)]?.(`./${path}`);
  if (!command || !job.has("shell")) return undefined;
  const { text, isError } = await job.call("shell", { command });
  if (!isError) return { passes: true, text: "It compiles, and was not run." };
  const isOwn =
    /^Exit code 1\./.test(text) &&
    (text.includes(`${fileNameOf(path)}:`) || /^(?:Syntax|Indentation|Import)Error/m.test(text));
  return isOwn
    ? { passes: false, text: shorten(/^\w+Error.*/m.exec(text)?.[0] ?? text.replace(/\s+/g, " "), 300) }
    : undefined;
}

export function checkedBy(path: string, said: string | undefined): string {
  return said ? ` ${said}` : grammarOf(path) ? " Nothing was run to check it." : "";
}
