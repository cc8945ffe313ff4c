// Whether a home made by `victor pull --to` serves a task in a network namespace that has only loopback. Linux only.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const VICTOR = [
  process.execPath,
  fileURLToPath(new URL("../dist/targets/node/cli/main.js", import.meta.url)),
];
const MODEL = "smollm2-1.7b";
const NO_NETWORK = [
  "unshare",
  "--net",
  "--map-root-user",
  "sh",
  "-c",
  'ip link set lo up && exec "$@"',
  "sh",
];
const FILES = {
  "readme.txt": "A tide service.\n",
  "limits.conf": "retries = 3\n",
  "server.conf": "port = 3000\n",
};
const TURNS = [
  "Which file mentions retries?",
  "What does limits.conf say?",
  "Set retries in limits.conf to 5",
];

export const subjects = ["victor run"];

export function measure() {
  const scratch = mkdtempSync(join(tmpdir(), "victor-airgap-"));
  const [home, cwd] = [join(scratch, "home"), join(scratch, "work")];
  const run = ([program, ...args], env) =>
    spawnSync(program, args, {
      cwd,
      env: { ...process.env, ...env },
      encoding: "utf8",
      stdio: ["ignore", "pipe", "inherit"],
    });
  const offline = (...args) =>
    run([...NO_NETWORK, ...VICTOR, ...args], { VICTOR_HOME: home, VICTOR_MODEL: `embedded:${MODEL}` });
  try {
    mkdirSync(cwd);
    for (const [name, text] of Object.entries(FILES)) writeFileSync(join(cwd, name), text);
    run([...VICTOR, "pull", MODEL, "--to", home]);
    const doctor = offline("doctor", "--offline");
    console.error(doctor.stdout);

    const events = TURNS.flatMap((prompt) => {
      const { stdout } = offline("run", "--preset", "airgapped", "--thread", "t", "--yes", "--json", prompt);
      return stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
    });
    return {
      "doctor's exit code": doctor.status,
      "turns done": events.filter(({ result }) => result?.status === "done").length,
      calls: events
        .flatMap(({ type, name, isError }) => (type === "tool_result" && !isError ? name : []))
        .join(" "),
      edited: Number(readFileSync(join(cwd, "limits.conf"), "utf8").trim() === "retries = 5"),
    };
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

export const targets = ({ "victor run": result }) => [
  ["doctor's exit code", result["doctor's exit code"], "<=", 0],
  ["turns done", result["turns done"], ">=", TURNS.length],
  ["edited", result.edited, ">=", 1],
];
