import { expect, test } from "vitest";
import { seeded } from "../random.fixture.js";
import { compare } from "./oracle.js";

const RUNS = 1000;

/** The share of each verdict. With the chance `alike`, both sides have the same luck on a case. */
function simulate({ cases, before, after, alike }) {
  const { next } = seeded(cases);
  const counts = { accept: 0, reject: 0, insufficient_data: 0 };
  for (let run = 0; run < RUNS; run++) {
    const [baseline, candidate] = [{}, {}];
    for (let id = 0; id < cases; id++) {
      const luck = next();
      baseline[id] = Number(luck < before);
      candidate[id] = Number((next() < alike ? luck : next()) < after);
    }
    counts[compare(baseline, candidate).verdict]++;
  }
  return { accepted: counts.accept / RUNS, rejected: counts.reject / RUNS };
}

test("a change with no effect is accepted at most 5% of the time", () => {
  for (const cases of [5, 10, 30, 200]) {
    for (const [rate, alike] of [
      [0.5, 0],
      [0.9, 0],
      [0.5, 0.8],
    ]) {
      const { accepted, rejected } = simulate({ cases, before: rate, after: rate, alike });
      expect(accepted).toBeLessThanOrEqual(0.05);
      expect(rejected).toBeLessThanOrEqual(0.2);
    }
  }
});

test("a drop of 10 points on 200 cases is caught at least 80% of the time, even where the runs share no luck", () => {
  const rates = [
    [0.55, 0],
    [0.7, 0],
    [0.9, 0],
    [0.7, 0.8],
  ].map(([before, alike]) => simulate({ cases: 200, before, after: before - 0.1, alike }).rejected);
  expect(Math.min(...rates)).toBeGreaterThanOrEqual(0.8);
});

test("only cases that both have count, and too few decide nothing", () => {
  const all = (count, score) => ({ ...Array(count).fill(score) });
  expect(compare(all(4, 0), all(9, 1))).toEqual({ verdict: "insufficient_data" });
  expect(compare(all(5, 0), all(9, 1))).toMatchObject({
    verdict: "accept",
    difference: { mean: 1, count: 5 },
  });
  expect(compare(all(9, 1), all(9, 0.99)).verdict).toBe("insufficient_data");
  expect(() => compare(all(9, 1), all(9, NaN))).toThrow(/must be a number/);
});
