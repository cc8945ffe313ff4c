import { tryParseJson } from "../../core/json.js";
import { grammarOf } from "../code/tree-sitter.js";
import { shorten } from "../excerpt.js";
import { runnerOf } from "../run/test-runners.js";
import type { Work } from "./task.js";

/** Runs code to check a change. Its text says what happened. */
export type Trial = () => Promise<{ passes: boolean; text: string }>;

interface Report {
  passed: number;
  failed: number;
  failures: { name: string; message: string }[];
}

/**
 * The project's tests as a trial, if they run here. They run once now, since some may fail already. A fix has
 * to mend one of those, and any other change only has to break none.
 */
export async function testsTrial(
  { job, files }: Work,
  path: string,
  isFix: boolean,
): Promise<Trial | undefined> {
  if (!grammarOf(path) || !job.has("run_tests") || !(await job.once(() => runnerOf(files)))) return undefined;
  const run = async () => {
    const { text, isError } = await job.call("run_tests", {});
    return isError ? undefined : (tryParseJson(text) as Report | undefined);
  };
  const before = await run();
  if (!before?.passed) return undefined;
  return async () => {
    const after = await run();
    if (!after?.passed) return { passes: false, text: "The tests no longer run." };
    const { passed, failed, failures } = after;
    if (!failed) return { passes: true, text: `The project's tests pass (${passed}).` };
    const passes = isFix ? failed < before.failed : failed <= before.failed;
    const isNew = ({ name }: { name: string }) => !before.failures.some((old) => old.name === name);
    const { name = "", message = "" } = failures.find(isNew) ?? failures[0] ?? {};
    const example = passes ? "" : ` One is ${name}: ${shorten(message.replace(/\s+/g, " "), 200)}`;
    return {
      passes,
      text: `Failing tests: ${failed}, and ${before.failed} before.${example}`,
    };
  };
}

export function checkedBy(path: string, said: string | undefined): string {
  return said ? ` ${said}` : grammarOf(path) ? " Nothing was run to check it." : "";
}
