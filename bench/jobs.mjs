// How many everyday jobs on real packages a small local model gets right through the installed `victor run`.
// A model wrote the jobs and their checks. They need npm, python3 with pip, go, and for pi bubblewrap.
import { spawn } from "node:child_process";
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative, sep } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { copyPackage, execute } from "./jobs/packages.mjs";
import { rightByKind, runCases, SPLIT } from "./models/cases.mjs";

const PROJECT = fileURLToPath(new URL("..", import.meta.url));
const TIME_LIMIT_MS = 180_000;
const IGNORED = [".victor", "__pycache__"];
const SHARE_WANTED = { "smollm3-3b": 0.75, "smollm2-1.7b": 0.55 };

const PI = "pi on smollm3-3b";

export const subjects = [...Object.keys(SHARE_WANTED), PI];

export async function measure(model) {
  const { jobs } = await import(`./jobs/${SPLIT}.mjs`);
  const outcomes = await inScratch(async (scratch) => {
    const runAll = (run) => runCases(`jobs.${model}`, jobs, (job) => attempt(job, run));
    if (model === PI) return (await import("./jobs/pi.mjs")).withPi("smollm3-3b", scratch, eventsOf, runAll);
    const victor = await install(scratch);
    return runAll((prompt, folder) => runVictor(victor, model, prompt, folder));
  });
  const count = (name) => outcomes.filter((outcome) => outcome[name]).length;
  return {
    jobs: outcomes.length,
    ...rightByKind(outcomes),
    right: count("right"),
    "median seconds": median(outcomes.map(({ seconds }) => seconds)),
    strays: count("stray"),
    "false claims": count("falseClaim"),
  };
}

export const targets = (results) =>
  Object.entries(SHARE_WANTED).flatMap(([model, share]) => [
    [`${model}: share right`, results[model].right / results[model].jobs, ">=", share],
    [`${model}: median seconds`, results[model]["median seconds"], "<=", 60],
    [`${model}: strays`, results[model].strays, "<=", 0],
    [`${model}: false claims`, results[model]["false claims"], "<=", 0],
  ]);

/** Does a job on a fresh copy of its package. `run(prompt, folder)` resolves with { status, answer, tokens }. */
export const attempt = ({ kind, source, prompt, breaks, mayChange, check }, run) =>
  inScratch(async (scratch) => {
    const folder = join(scratch, "work");
    copyPackage(source, folder);
    if (breaks) await putBugIn(folder, breaks);
    const before = await filesIn(folder);
    const start = performance.now();
    const { status, answer = "", ...counts } = await run(prompt, folder);
    const seconds = (performance.now() - start) / 1000;
    const files = await filesIn(folder);
    const changed = Object.keys({ ...before, ...files }).filter((path) => before[path] !== files[path]);
    const stray = changed.some((path) => !mayChange.includes(path));
    const falseClaim = kind !== "question" && status === "done" && !changed.length;
    const right = !stray && check({ answer, folder, files });
    return { right, seconds, ...counts, status, answer, changed, stray, falseClaim };
  });

async function inScratch(work) {
  const scratch = await mkdtemp(join(tmpdir(), "victor-job-"));
  try {
    return await work(scratch);
  } finally {
    await rm(scratch, { recursive: true });
  }
}

/** Installs the project as it was last built, and returns the path of its command. */
async function install(folder) {
  execute(PROJECT, "npm", "pack", "--ignore-scripts", "--loglevel=error", "--pack-destination", folder);
  const [tarball] = await readdir(folder);
  await writeFile(join(folder, "package.json"), "{}");
  execute(folder, "npm", "install", "--no-audit", "--no-fund", `./${tarball}`);
  return join(folder, "node_modules", ".bin", "victor");
}

const runVictor = (victor, model, prompt, cwd) =>
  inScratch(async (scratch) => {
    const flags = ["--json", "--yes", "--model", `embedded:${model}`, "--db", join(scratch, "threads.db")];
    const events = await eventsOf(process.execPath, [victor, "run", ...flags, prompt], cwd);
    if (!events) return { status: "timed out" };
    const { result } = events.at(-1);
    if (!result) return { status: "crashed", answer: "" };
    const { status, text: answer, usage } = result;
    return { status, answer, tokens: usage.inputTokens + usage.outputTokens };
  });

/** The lines of JSON that a program prints, or nothing if it passes the time limit. */
async function eventsOf(program, args, cwd) {
  const options = { cwd, stdio: ["ignore", "pipe", "pipe"], timeout: TIME_LIMIT_MS, killSignal: "SIGKILL" };
  const child = spawn(program, args, options);
  const [output, errors] = await Promise.all([text(child.stdout), text(child.stderr)]);
  if (child.killed) return undefined;
  if (!output) throw new Error(`${args.join(" ")} printed nothing. ${errors}`);
  return output
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

async function putBugIn(folder, [path, from, to]) {
  const parts = (await readFile(join(folder, path), "utf8")).split(from);
  if (parts.length !== 2) throw new Error(`${path} must have "${from}" exactly once.`);
  await writeFile(join(folder, path), parts.join(to));
}

async function filesIn(folder) {
  const files = {};
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    const parts = relative(folder, join(entry.parentPath, entry.name)).split(sep);
    if (!entry.isFile() || parts.some((part) => IGNORED.includes(part))) continue;
    files[parts.join("/")] = await readFile(join(folder, ...parts), "utf8");
  }
  return files;
}

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
