// What it means for a job to end right. A check gets the answer, the folder, and the text of each file in it.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

/** Gives each job its package, and an id. A job's `breaks` is [path, text, the text that takes its place]. */
export const jobsOn = (registry, name, version, jobs) =>
  jobs.map((job) => ({ id: `${name}: ${job.prompt}`, source: { registry, name, version }, ...job }));

/** The answer's first paragraph matches `wanted` and not `unwanted`. A quoted source line may follow it. */
export const question = (prompt, wanted, unwanted) => ({
  kind: "question",
  prompt,
  mayChange: [],
  check({ answer }) {
    const [paragraph] = answer.trim().split(/\n\s*\n/);
    return wanted.test(paragraph) && !unwanted?.test(paragraph);
  },
});

/** No file that the job may change has the old name, the first has the new one, and the code still works. */
export const rename = (prompt, from, to, mayChange, works) => ({
  kind: "rename",
  prompt,
  mayChange,
  check: ({ files, folder }) =>
    mayChange.every((path) => path in files && !new RegExp(`\\b${from}\\b`).test(files[path])) &&
    new RegExp(`\\b${to}\\b`).test(files[mayChange[0]]) &&
    works({ folder }),
});

function succeeds(cwd, program, ...args) {
  const { status, error } = spawnSync(program, args, {
    cwd,
    stdio: "ignore",
    timeout: 60_000,
    killSignal: "SIGKILL",
  });
  if (error && error.code !== "ETIMEDOUT") throw error;
  return status === 0;
}

/** The code runs without an error. It has `same(actual, expected)`. */
export const node =
  (code) =>
  ({ folder }) =>
    succeeds(folder, process.execPath, "-e", `const same = require("node:assert").deepStrictEqual; ${code}`);

/** The lines run without an error. They can import from the folder and from its `src`. */
export const python =
  (...lines) =>
  ({ folder }) =>
    succeeds(folder, "python3", "-B", "-c", ["import sys", "sys.path.insert(0, 'src')", ...lines].join("\n"));

/** The module's tests compile, and the condition is true inside its top package. */
export const go =
  (name, condition) =>
  ({ folder }) => {
    const test = `package ${name}\nimport "testing"\nfunc TestJob(t *testing.T) { if !(${condition}) { t.Fail() } }\n`;
    writeFileSync(join(folder, "job_check_test.go"), test);
    return succeeds(folder, "go", "test", "-trimpath", "-vet=off", "-run", "^TestJob$", ".");
  };
