import type { Files } from "../../core/ports/files.js";
import { textAt } from "../files/text-file.js";
import { walk } from "../files/walk.js";
import { readCargo, readGo, readJest, readJUnit, type TestCase } from "./test-reports.js";

const MAX_FILES_SEEN = 5000;

interface Wish {
  /** Relative, and beginning with "./". */
  path?: string;
  name?: string;
  /** Where a runner that needs a file is to write its report. */
  report: string;
}

export interface TestRunner {
  /** Whether a project is its, by the text of its package.json and the paths in it. */
  fits(manifest: string, paths: string): boolean;
  command(wish: Wish): (string | undefined)[];
  read(report: string): TestCase[];
}

/** In the order in which they are tried. */
export const RUNNERS = {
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
      "-pno:cacheprovider",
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

export type RunnerName = keyof typeof RUNNERS;
export const NAMES = Object.keys(RUNNERS) as RunnerName[];

/** The first runner that the project has tests for. */
export async function runnerOf(files: Files): Promise<RunnerName | undefined> {
  const paths: string[] = [];
  for await (const { path } of walk(files, ".")) if (paths.push(path) === MAX_FILES_SEEN) break;
  const manifest = (await textAt(files, "package.json")) ?? "";
  return NAMES.find((name) => RUNNERS[name].fits(manifest, paths.join("\n")));
}
