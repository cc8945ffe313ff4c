import { fork, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openStore } from "./store.js";

const TOOLS = ["fast", "slow", "save", "look", "mail", "pay"];
const WRITES = ["save", "mail", "pay"];
const scratch = mkdtempSync(join(tmpdir(), "victor-crash-"));
const program = fileURLToPath(new URL("../../node_modules/.cache/crash.mjs", import.meta.url));

beforeAll(() => {
  const entry = fileURLToPath(new URL("crash.fixture.ts", import.meta.url));
  buildSync({
    entryPoints: [entry],
    outfile: program,
    bundle: true,
    format: "esm",
    platform: "node",
    packages: "external",
  });
});
afterAll(() => rmSync(scratch, { recursive: true }));

const run = (...args) => spawnSync(process.execPath, [program, ...args], { encoding: "utf8" });

/** How often each tool has run, and the thread as lines such as "result save". */
async function inspect(folder) {
  const store = await openStore(join(folder, "agent.db"));
  const entries = await store.read("t");
  await store.close();
  const ran = readFileSync(join(folder, "ran"), { encoding: "utf8", flag: "a+" }).split("\n");
  const latestCalls = {};
  const lines = entries.flatMap(({ type, scope, data }) => {
    if (type === "agent.reply") latestCalls[scope] = data.parts;
    if (type === "tool.result") return `result ${latestCalls[scope][data.call].name}`;
    return data.parts ? `${type} ${data.parts.map(({ text, name }) => text ?? name)}` : [];
  });
  return { lines, runs: (name) => ran.filter((line) => line === name).length };
}

test("SIGKILL at every commit: no finished tool runs again, and no message is lost or doubled", async () => {
  const calm = join(scratch, "calm");
  expect(run(calm)).toMatchObject({ status: 0, stderr: "" });
  const expected = (await inspect(calm)).lines;
  expect(expected).toHaveLength(15);

  let kills = 0;
  for (let commit = 1; kills === (commit - 1) * 2; commit++) {
    for (const when of ["before", "after"]) {
      const folder = join(scratch, `${when}-${commit}`);
      if (run(folder, `${commit}`, when).signal !== "SIGKILL") continue;
      kills++;
      const crashed = await inspect(folder);
      expect(run(folder), folder).toMatchObject({ status: 0, stderr: "" });
      const resumed = await inspect(folder);

      expect(resumed.lines.toSorted(), folder).toEqual(expected.toSorted());
      for (const name of TOOLS) {
        if (crashed.lines.includes(`result ${name}`)) expect(resumed.runs(name), `${folder} ${name}`).toBe(1);
        if (WRITES.includes(name)) expect(resumed.runs(name), `${folder} ${name}`).toBeLessThanOrEqual(1);
      }
    }
  }
  expect(kills).toBeGreaterThanOrEqual(24);
}, 150_000);

test.each([false, true])(
  "two processes that resume at once never both run a tool (takeover: %s)",
  async (takeover) => {
    for (let round = 0; round < 3; round++) {
      const folder = join(scratch, `race-${takeover}-${round}`);
      const answers = JSON.parse(run(folder, "0", "pause").stdout);
      const racers = [fork(program, [folder], { execArgv: [] }), fork(program, [folder], { execArgv: [] })];
      await Promise.all(racers.map((racer) => once(racer, "message")));
      const outcomes = racers.map(async (racer) => (await once(racer, "message"))[0]);
      for (const racer of racers) racer.send({ answers, takeover });

      const [first, second] = (await Promise.all(outcomes)).sort((a) => (a === "done" ? -1 : 1));
      expect([first, second]).toEqual([
        "done",
        expect.stringMatching(takeover ? /lease_lost|done/ : /busy|done/),
      ]);
      const { lines, runs } = await inspect(folder);
      expect([runs("pay"), lines.length]).toEqual([1, 15]);
    }
  },
);
