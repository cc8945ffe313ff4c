// How many tasks on small folders `victor run` gets right, with the embedded model unless VICTOR_MODEL names another.
import { spawn } from "node:child_process";
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { rightByKind, runCases, SPLIT } from "./models/cases.mjs";

const VICTOR = fileURLToPath(new URL("../dist/targets/node/cli/main.js", import.meta.url));
const TIME_LIMIT_MS = 300_000;

export const subjects = ["victor run"];

export async function measure() {
  const { folders } = await import(`./models/tasks-${SPLIT}.mjs`);
  const tasks = folders.flatMap(({ files, tasks }) =>
    tasks.map(([kind, prompt, check]) => ({ id: prompt, kind, prompt, check, files })),
  );
  const outcomes = await runCases("tasks", tasks, attempt);
  const right = outcomes.filter((outcome) => outcome.right).length;
  return { tasks: outcomes.length, ...rightByKind(outcomes), right };
}

export const targets = ({ "victor run": { right, tasks } }) => [["share right", right / tasks, ">=", 0.65]];

async function attempt({ prompt, check, files }) {
  const scratch = await mkdtemp(join(tmpdir(), "victor-task-"));
  const folder = join(scratch, "work");
  try {
    for (const [path, content] of Object.entries(files)) {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await writeFile(join(folder, path), content);
    }
    const events = await runVictor(prompt, folder, join(scratch, "threads.db"));
    const { status, reason, text: answer = "" } = events.at(-1)?.result ?? {};
    const changed = await changesIn(folder, files);
    const calls = events.flatMap(({ type, name, args }) => (type === "tool_call" ? [{ name, args }] : []));
    return {
      right: status === "done" && check({ answer, changed, files }),
      status,
      reason,
      calls,
      answer,
      changed,
    };
  } finally {
    await rm(scratch, { recursive: true });
  }
}

/** The model has its usual tools, but no PATH, so that no program runs unseen. */
async function runVictor(prompt, cwd, database) {
  const flags = ["--json", "--yes", "--max-steps", "8", "--db", database];
  const child = spawn(process.execPath, [VICTOR, "run", ...flags, prompt], {
    cwd,
    env: { VICTOR_MODEL: "embedded:smollm2-1.7b", ...process.env, PATH: cwd },
    stdio: ["ignore", "pipe", "ignore"],
    timeout: TIME_LIMIT_MS,
  });
  const lines = (await text(child.stdout)).split("\n").filter(Boolean);
  if (!lines.length) throw new Error("victor run printed nothing. Try it by hand.");
  return lines.map((line) => JSON.parse(line));
}

async function changesIn(folder, before) {
  const changed = {};
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    const path = relative(folder, join(entry.parentPath, entry.name));
    if (!entry.isFile() || path.startsWith(".victor")) continue;
    const content = await readFile(join(folder, path), "utf8");
    if (content !== before[path]) changed[path] = content;
  }
  return changed;
}
