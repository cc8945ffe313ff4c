import { expect, test } from "vitest";
import { inPool } from "../../../src/core/evaluation/trial.js";
import { seeded } from "../../../src/core/random.fixture.js";
import { THOROUGH } from "../../suite/thorough.fixture.js";
import { PROGRAMS } from "./programs.fixture.js";
import { FAULTS, World } from "./world.fixture.js";

const SEEDS = THOROUGH ? 10_000 : 100;
/** Worlds run side by side, since most of a run with an outage is waiting. */
const AT_ONCE = 25;

/** `withStore(work)` lends an empty store. */
export function simulate(withStore) {
  /** Returns how many store calls the program made. */
  const run = (name, faults, label = "") =>
    withStore(async (store) => {
      const world = new World(store, new Map(faults));
      try {
        await PROGRAMS[name](world);
        expect(await world.broken()).toEqual([]);
      } catch (error) {
        error.message = `${name} ${label} with ${JSON.stringify(faults)}: ${error.message}`;
        throw error;
      }
      return world.calls;
    });
  const names = Object.keys(PROGRAMS);

  test.each(names)("%s: each fault at each store call", async (name) => {
    const calls = await run(name, []);
    expect(calls).toBeGreaterThan(20);
    const faults = Array.from({ length: calls }, (_, index) =>
      FAULTS.map((fault) => [index + 1, fault]),
    ).flat();
    await inPool(faults, AT_ONCE, (fault) => run(name, [fault]));
  });

  test(`up to six faults in a run, for ${SEEDS} seeds`, { timeout: 3_600_000 }, async () => {
    const lengths = await Promise.all(names.map((name) => run(name, [])));
    const seeds = Array.from({ length: SEEDS }, (_, index) => index + 1);
    await inPool(seeds, AT_ONCE, (seed) => {
      const { below, pick } = seeded(seed);
      const program = seed % names.length;
      // Recovery makes a run longer, and faults should meet it too.
      const faults = Array.from({ length: 2 + below(5) }, () => [
        1 + below(lengths[program] * 1.4),
        pick(FAULTS),
      ]);
      if (THOROUGH && seed % 1000 === 0) console.log(`Seed ${seed} of ${SEEDS}`);
      return run(names[program], faults, `at seed ${seed}`);
    });
  });
}
