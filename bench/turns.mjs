// What one more turn costs in a thread of 100, 1,500 and 10,000 turns, and whether a Worker's memory is enough.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import workerd from "workerd";
import { openStore } from "../dist/targets/node/index.js";
import { TURNS } from "./programs/turns.mjs";
import { timed } from "./timing.mjs";

const AGES = [100, 1500, 10_000];
/** A prompt grows until it is compacted, so each figure is the mean of this many turns around its age. */
const SAMPLE = 100;
const WORKER_MB = 128;

/** The store, which adds the size of all that is read from it to `read.bytes`. */
function counting(store, read) {
  const counted =
    (owner, name) =>
    async (...args) => {
      const value = await owner[name](...args);
      read.bytes += JSON.stringify(value ?? "").length;
      return value;
    };
  const records = {
    ...store.records,
    get: counted(store.records, "get"),
    list: counted(store.records, "list"),
  };
  return { ...store, read: counted(store, "read"), records };
}

async function onNode(subject, folder) {
  const take = async (file, turn, read) => {
    const store = await openStore(join(folder, file));
    assert.equal((await TURNS[subject](read ? counting(store, read) : store, turn)).status, "done");
    await store.close();
  };
  for (let turn = 0; turn < 500; turn++) await take("warm-up.db", turn, { bytes: 0 }); // for the compiler

  const row = {};
  let turn = 0;
  for (const age of AGES) {
    const store = await openStore(join(folder, "thread.db"));
    for (; turn < age - SAMPLE / 2; turn++) await TURNS[subject](store, turn);
    await store.close();
    const read = { bytes: 0 };
    const { cpu } = await timed(async () => {
      for (; turn < age + SAMPLE / 2; turn++) await take("thread.db", turn, read);
    });
    Object.assign(row, { [`kB at ${age}`]: read.bytes / SAMPLE / 1000, [`ms at ${age}`]: cpu / SAMPLE });
  }
  return row;
}

/** Local workerd has no limit on memory of its own, so V8 is given one. Miniflare cannot pass that on. */
const WORKERD_CONFIG = `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  v8Flags = ["--max-heap-size=${WORKER_MB}"],
  sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
  services = [(name = "disk", disk = (path = ".", writable = true)), (name = "main", worker = (
    compatibilityDate = "2026-04-26",
    modules = [(name = "worker.js", esModule = embed "worker.js")],
    durableObjectNamespaces = [(className = "Thread", uniqueKey = "threads", enableSql = true)],
    durableObjectStorage = (localDisk = "disk"),
    bindings = [(name = "THREAD", durableObjectNamespace = "Thread")]
  ))]
);`;

/** How many turns end well in a Durable Object. */
async function inWorkerd(subject, folder) {
  await build({
    entryPoints: [fileURLToPath(new URL("programs/turns-worker.mjs", import.meta.url))],
    outfile: join(folder, "worker.js"),
    bundle: true,
    format: "esm",
    conditions: ["workerd", "browser"],
    external: ["cloudflare:*"],
  });
  writeFileSync(join(folder, "config.capnp"), WORKERD_CONFIG);
  const stdio = ["ignore", "ignore", "ignore", "pipe"];
  const child = spawn(workerd.default, ["serve", "config.capnp", "--control-fd=3"], { cwd: folder, stdio });
  try {
    const { port } = JSON.parse(await once(child.stdio[3], "data"));
    const ask = async (body) =>
      (await fetch(`http://127.0.0.1:${port}`, { method: "POST", body: JSON.stringify(body) })).json();
    let done = 0;
    for (let from = 0; from < AGES.at(-1); from += 100)
      done += (await ask({ subject, from, to: from + 100 })).done;
    assert.equal((await ask({ holdMb: WORKER_MB / 2 })).held, WORKER_MB / 2);
    await assert.rejects(ask({ holdMb: WORKER_MB + 10 }), "The heap's limit is not in force.");
    return done;
  } finally {
    child.kill("SIGKILL");
  }
}

export const subjects = Object.keys(TURNS);

export async function measure(subject) {
  const folder = mkdtempSync(join(tmpdir(), "victor-bench-"));
  try {
    const row = await onNode(subject, folder);
    return { ...row, [`turns in workerd with ${WORKER_MB} MB`]: await inWorkerd(subject, folder) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export const targets = (results) =>
  Object.entries(results).flatMap(([subject, row]) =>
    ["kB", "ms"].flatMap((unit) =>
      AGES.slice(1).map((age) => [
        `${subject}: ${unit} at ${age} turns over those at ${AGES[0]}`,
        row[`${unit} at ${age}`] / row[`${unit} at ${AGES[0]}`],
        "<=",
        2,
      ]),
    ),
  );
