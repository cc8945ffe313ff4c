import * as v from "valibot";
import { remark } from "../../core/agent/remark.js";
import type { Tool } from "../../core/agent/tool.js";
import { invalidArgument, VictorError } from "../../core/errors.js";
import type { Files } from "../../core/ports/files.js";
import type { Shell } from "../../core/ports/shell.js";
import { Excerpt } from "../excerpt.js";
import { find } from "../files/find.js";
import { textAt } from "../files/text-file.js";
import { walk } from "../files/walk.js";
import { type Bench, maybeText, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { effectsOn, typed } from "./command.js";
import { readCargo, readGo, readJest, readJUnit, type TestCase } from "./test-reports.js";

const MAX_REPORT_CHARS = 50_000_000;
const MAX_MESSAGE_CHARS = 700;
const MAX_FILES_SEEN = 5000;

interface Wish {
  /** Relative, and beginning with "./". */
  path?: string;
  name?: string;
  /** Where a runner that needs a file is to write its report. */
  report: string;
}

interface TestRunner {
  /** Whether a project is its, by the text of its package.json and the paths in it. */
  fits(manifest: string, paths: string): boolean;
  command(wish: Wish): (string | undefined)[];
  read(report: string): TestCase[];
}

/** In the order in which they are tried. */
const RUNNERS = {
  vitest: {
    fits: (manifest) => /"vitest["\s]/.test(manifest),
    command: ({ path, name, report }) => [
      "npx",
      "--no",
      "--",
      "vitest",
      "run",
      "--reporter=junit",
      `--outputFile=${report}`,
      name && `--testNamePattern=${name}`,
      path,
    ],
    read: readJUnit,
  },
  jest: {
    fits: (manifest) => /"jest["\s]/.test(manifest),
    command: ({ path, name, report }) => [
      "npx",
      "--no",
      "--",
      "jest",
      "--json",
      `--outputFile=${report}`,
      name && `--testNamePattern=${name}`,
      path,
    ],
    read: readJest,
  },
  cargo: {
    fits: (_, paths) => /^Cargo\.toml$/m.test(paths),
    command: ({ name }) => ["cargo", "test", "--no-fail-fast", "--", name?.replace(/^-+/, "")],
    read: readCargo,
  },
  go: {
    fits: (_, paths) => /^go\.mod$/m.test(paths),
    command: ({ path = ".", name }) => [
      "go",
      "test",
      "-json",
      name && `-run=${name}`,
      `${path.replace(/\/[^/]*\.go$/, "")}/...`,
    ],
    read: readGo,
  },
  pytest: {
    fits: (manifest, paths) => !manifest.includes("--test") && /(?:\btest_\w*|_test)\.py$/m.test(paths),
    command: ({ path, name, report }) => [
      "pytest",
      "-q",
      "--tb=short",
      `--junitxml=${report}`,
      name && `-k=${name}`,
      path,
    ],
    read: readJUnit,
  },
  node: {
    fits: (_, paths) => /(?:(?:[._-]|^)test|\btest\/.*)\.[cm]?[jt]s$/m.test(paths),
    command: ({ path, name, report }) => [
      "node",
      "--test",
      "--test-reporter=junit",
      `--test-reporter-destination=${report}`,
      name && `--test-name-pattern=${name}`,
      path,
    ],
    read: readJUnit,
  },
} satisfies Record<string, TestRunner>;

type RunnerName = keyof typeof RUNNERS;
const NAMES = Object.keys(RUNNERS) as RunnerName[];

export function testsTool(options: WorkspaceOptions): Tool {
  async function plan(
    input: { path?: string; name?: string; runner?: RunnerName },
    { files }: Bench,
    report: string,
  ) {
    const runner: TestRunner = RUNNERS[input.runner ?? (await detect(files))];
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
        const ran = await (shell as Shell).run(command, { ...limits, env: { NO_COLOR: "1" } });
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

async function detect(files: Files): Promise<RunnerName> {
  const paths: string[] = [];
  for await (const { path } of walk(files, ".")) if (paths.push(path) === MAX_FILES_SEEN) break;
  const manifest = (await textAt(files, "package.json")) ?? "";
  const found = NAMES.find((name) => RUNNERS[name].fits(manifest, paths.join("\n")));
  if (found) return found;
  throw invalidArgument(`No tests of ${NAMES.join(", ")} were found. Name the runner, or use the shell.`);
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
