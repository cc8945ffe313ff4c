import { defineConfig } from "vitest/config";

/** Suites that need more than Node. A file joins one by its name, such as `ollama.models.test.ts`. */
const SUITES = {
  runtimes: 120_000,
  programs: 180_000,
  models: 300_000,
  browser: 120_000,
  editor: 240_000,
  data: 30_000,
  package: 600_000,
};

const filesOf = (suffix: string) => [`{src,targets,examples,scripts}/**/*.${suffix}.ts`];

const quick = (folders: string) => ({
  include: [`${folders}/**/*.test.ts`],
  exclude: ["**/node_modules/**", ...Object.keys(SUITES).flatMap((name) => filesOf(`${name}.test`))],
  maxWorkers: "100%",
  testTimeout: 60_000,
  hookTimeout: 60_000,
});

export default defineConfig({
  test: {
    projects: [
      // The portable code keeps no state in its modules, so its tests share them and start much sooner.
      {
        test: {
          ...quick("src"),
          name: "unit-portable",
          isolate: false,
          restoreMocks: true,
          unstubEnvs: true,
          unstubGlobals: true,
        },
      },
      { test: { ...quick("{targets,examples,scripts}"), name: "unit-hosts" } },
      ...Object.entries(SUITES).map(([name, timeout]) => ({
        test: {
          name,
          include: filesOf(`${name}.test`),
          testTimeout: timeout,
          hookTimeout: 600_000,
          fileParallelism: false,
        },
      })),
    ],
  },
});
