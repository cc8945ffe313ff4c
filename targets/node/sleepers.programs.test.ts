import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import Database from "libsql";
import { expect, test } from "vitest";
import { scriptProject } from "../suite/script.fixture.js";

const COUNT = 10_000;

test("10,000 sleeping threads hold no timer or lease, and two processes wake each once", async () => {
  const { folder } = await scriptProject(new URL("sleepers.fixture.ts", import.meta.url));
  const file = join(folder, "agent.db");
  const run = async (...args) =>
    JSON.parse(
      (await promisify(execFile)(process.execPath, [join(folder, "main.js"), file, ...args])).stdout,
    );
  const wakeAfter = async (days) => {
    const both = await Promise.all([run("wake", days), run("wake", days)]);
    return { both, woken: both.flatMap(({ woken }) => woken) };
  };

  expect(await run("sleep", COUNT)).toMatchObject({ woken: [], timers: 0 });
  const leases = new Database(file).prepare(
    "SELECT count(*) AS threads, count(epoch) AS held FROM victor_threads",
  );
  expect(leases.get()).toMatchObject({ threads: COUNT, held: 0 });
  expect(await run("wake", 0)).toMatchObject({ woken: [], read: 0 });

  const first = await wakeAfter(2);
  expect(first.woken).toHaveLength(COUNT / 100);
  for (const { read } of first.both) expect(read).toBeLessThanOrEqual(COUNT / 100);

  const second = await wakeAfter(8);
  const all = [...first.woken, ...second.woken];
  expect([all.length, new Set(all).size]).toEqual([COUNT, COUNT]);
  for (const { woken } of second.both) expect(woken.length).toBeGreaterThan(0);
  expect(await run("wake", 9)).toMatchObject({ woken: [], read: 0 });
}, 400_000);
