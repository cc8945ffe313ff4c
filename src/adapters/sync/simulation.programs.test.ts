import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { simulate } from "./simulation.fixture.js";

const SEEDS = globalThis.process.env.THOROUGH === "1" ? 10_000 : 200;
const SEEDS_A_TEST = 100;

beforeAll(() => {
  // The waits between the tries of a request would take most of the time.
  const { setTimeout: later, setImmediate: soon } = globalThis;
  vi.stubGlobal("setTimeout", (action, ms) =>
    ms > 20 && ms < 300 ? later(soon, 0, action) : later(action, ms),
  );
  vi.spyOn(console, "error").mockImplementation(() => {});
});
afterAll(() => {
  vi.unstubAllGlobals();
  vi.restoreAllMocks();
});

test.each(Array.from({ length: SEEDS / SEEDS_A_TEST }, (_, index) => index * SEEDS_A_TEST + 1))(
  "three devices and a hub converge, lose nothing and run no approved call twice, from seed %i",
  async (first) => {
    const [failed, totals] = [[], {}];
    for (let seed = first; seed < first + SEEDS_A_TEST; seed++) {
      const { faults, counts } = await simulate(seed).catch((error) => ({
        faults: [error.stack],
        counts: {},
      }));
      if (faults.length) failed.push({ seed, faults });
      for (const [name, count] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + count;
    }
    expect(failed).toEqual([]);
    for (const [name, count] of Object.entries(totals)) expect(count, name).toBeGreaterThan(20);
  },
);
