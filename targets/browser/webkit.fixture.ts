import { spawn } from "node:child_process";
import { once } from "node:events";
import { statfsSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { findProgram } from "./chromium.fixture.js";

const HOST = fileURLToPath(new URL("webkit-host.fixture.ts", import.meta.url));

/** What Safari has and WebKitGTK turns off. Its sync access handles refuse to open even then. */
const SAFARI_FEATURES = [
  "AccessHandle",
  "FileSystem",
  "FileSystemWritableStream",
  "StorageAPI",
  "StorageAPIEstimate",
];

/** WebKitGTK on a display of its own, with the few methods of Puppeteer's browser that the tests use. */
export async function launchWebKit(profile: string, { proxy, isStock, isPrivate, hasSmallQuota }) {
  const { blocks, bsize } = statfsSync(profile);
  const options = JSON.stringify({
    profile,
    proxy,
    isPrivate,
    quotaRatio: hasSmallQuota && 30e6 / (blocks * bsize), // WebKit takes a quota only as a share of the disk
    features: isStock ? [] : SAFARI_FEATURES,
  });
  const child = spawn(
    findProgram("xvfb-run", "XVFB_RUN"),
    ["-a", findProgram("gjs", "GJS"), "-m", HOST, options],
    {
      env: {
        PATH: process.env.PATH,
        HOME: profile,
        LANG: "C.UTF-8",
        NO_AT_BRIDGE: "1",
        GSETTINGS_BACKEND: "memory",
      },
    },
  );
  const log = [];
  child.stderr.on("data", (text) => log.push(text));
  child.stdin.on("error", () => {}); // `ended` reports it, with the log
  const ended = once(child, "close");
  const waiting = new Map();
  createInterface(child.stdout).on("line", (line) => {
    if (!line.startsWith("{")) return void log.push(`${line}\n`);
    const answer = JSON.parse(line);
    waiting.get(answer.id)(answer);
    waiting.delete(answer.id);
  });

  async function ask(command: string, details = {}) {
    const id = crypto.randomUUID();
    child.stdin.write(`${JSON.stringify({ id, command, ...details })}\n`);
    const { value, error } = await Promise.race([
      new Promise((resolve) => waiting.set(id, resolve)),
      ended.then(() => ({ error: `WebKit has ended.\n${log.join("")}` })),
    ]);
    if (error !== undefined) throw new Error(error);
    return value;
  }

  return {
    async newPage() {
      const tab = crypto.randomUUID();
      let isClosed = false;
      return {
        goto: (url) => ask("open", { tab, url }),
        reload: () => ask("reload", { tab }),
        close() {
          isClosed = true;
          return ask("close", { tab });
        },
        isClosed: () => isClosed,
        async evaluate(work, argument) {
          const body = `return JSON.stringify({ result: await (${work})(${JSON.stringify(argument)}) })`;
          return JSON.parse(await ask("evaluate", { tab, body })).result;
        },
      };
    },
    async close() {
      child.stdin.end();
      await ended;
    },
  };
}
