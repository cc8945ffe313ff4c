import * as v from "valibot";
import { remark } from "../../core/agent/remark.js";
import type { Tool } from "../../core/agent/tool.js";
import { invalidArgument, VictorError } from "../../core/errors.js";
import type { Shell } from "../../core/ports/shell.js";
import { Excerpt } from "../excerpt.js";
import { find } from "../files/find.js";
import { textAt } from "../files/text-file.js";
import { type Bench, maybeText, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { effectsOn, typed } from "./command.js";
import { readJUnit, type TestCase } from "./test-reports.js";
import { NAMES, RUNNERS, type RunnerName, runnerOf, type TestRunner } from "./test-runners.js";

const MAX_REPORT_CHARS = 50_000_000;
const MAX_MESSAGE_CHARS = 700;
/** Python would run its old compiled copy of a file that changed within a second, and kept its size. */
const ENVIRONMENT = { NO_COLOR: "1", PYTHONDONTWRITEBYTECODE: "1" };

export function testsTool(options: WorkspaceOptions): Tool {
  async function plan(
    input: { path?: string; name?: string; runner?: RunnerName },
    { files }: Bench,
    report: string,
  ) {
    const name = input.runner ?? (await runnerOf(files));
    if (!name)
      throw invalidArgument(`No tests of ${NAMES.join(", ")} were found. Name the runner, or use the shell.`);
    const runner: TestRunner = RUNNERS[name];
    const found = input.path && (await find(files, input.path)).path;
    const path = found && found !== "." ? `./${found}` : undefined;
    return {
      runner,
      command: runner.command({ path, name: input.name, report }).flatMap((word) => word || []),
    };
  }

  return workspaceTool(options, {
    name: "run_tests",
    description: "Run the project's tests, or those under path or with name.",
    input: v.object({ path: maybeText(), name: maybeText(), runner: v.optional(v.picklist(NAMES)) }),
    effects: effectsOn(options.shell),
    preview: async (input, bench) => typed((await plan(input, bench, "REPORT")).command),
    async execute(input, bench) {
      const { files, shell, ctx, timeoutMs } = bench;
      // In the workspace, since a sandbox shares nothing else.
      const report = `.victor-tests-${crypto.randomUUID()}`;
      const { runner, command } = await plan(input, bench, report);
      try {
        const limits = { timeoutMs, signal: ctx.signal, maxOutputChars: MAX_REPORT_CHARS };
        const ran = await (shell as Shell).run(command, { ...limits, env: ENVIRONMENT });
        if (ran.timedOut)
          throw new VictorError("timeout", `The tests were stopped after ${timeoutMs / 1000} s.`);
        const cases = runner.read(
          (await textAt(files, report)) ?? (runner.read === readJUnit ? "" : ran.stdout),
        );
        if (cases.some(({ status }) => status === (ran.exitCode ? "failed" : "passed")))
          return summary(cases, bench);
        const problem = ran.exitCode
          ? `No test failed, but the runner ended with ${ran.exitCode}.`
          : "No test ran.";
        throw new VictorError(
          "command_failed",
          `${problem}\n${ends(ran.stdout + ran.stderr, bench.maxOutputChars)}`,
        );
      } finally {
        await files.remove(report);
      }
    },
  });
}

function summary(cases: readonly TestCase[], { ctx, maxOutputChars }: Bench) {
  const having = (wanted: TestCase["status"]) => cases.filter(({ status }) => status === wanted);
  const failed = having("failed");
  const failures = failed
    .slice(0, Math.max(Math.floor(maxOutputChars / MAX_MESSAGE_CHARS) - 1, 1))
    .map(({ name, message = "" }) => ({
      name,
      message: ends(withoutForeignFrames(message), MAX_MESSAGE_CHARS),
    }));
  if (failures.length < failed.length)
    remark(ctx, {
      pruned: `${failed.length - failures.length} failures are left out.`,
      hint: "Use path or name.",
    });
  return {
    passed: having("passed").length,
    failed: failed.length,
    skipped: having("skipped").length,
    failures,
  };
}

function withoutForeignFrames(message: string): string {
  const isForeign = (line: string) => /^\s*(?:at|❯) /.test(line) && /node_modules|node:/.test(line);
  return message
    .split("\n")
    .filter((line) => line.trim() && !isForeign(line))
    .join("\n")
    .trim();
}

function ends(text: string, maxChars: number): string {
  const excerpt = new Excerpt(maxChars);
  excerpt.add(text);
  return `${excerpt}`.trimEnd();
}
