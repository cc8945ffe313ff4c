// The expected figures are those of scikit-learn 1.9.1, SciPy 1.17.1 and the krippendorff package, on the same data.
import { expect, test } from "vitest";
import { cohensKappa, krippendorffsAlpha } from "./agreement.js";
import { meanInterval, scoreInterval } from "./intervals.js";

const range = (length, item) => Array.from({ length }, (_, index) => item(index));
const near = (low, high, digits) => ({
  low: expect.closeTo(low, digits),
  high: expect.closeTo(high, digits),
});
const raters = [
  range(60, (i) => (i * i) % 4),
  range(60, (i) => (i * i + Number(i % 7 === 0) + 2 * Number(i % 11 === 0)) % 4),
  range(60, (i) => (i % 5 ? (i * i + Number(i % 3 === 0)) % 4 : null)),
];

test("kappa, and alpha at each level with missing labels", () => {
  expect(cohensKappa(raters[0], raters[1])).toBeCloseTo(0.6, 12);
  expect(krippendorffsAlpha(raters)).toBeCloseTo(0.44967046135410427, 12);
  expect(krippendorffsAlpha(raters, "ordinal")).toBeCloseTo(0.5667210841526249, 12);
  expect(krippendorffsAlpha(raters, "interval")).toBeCloseTo(0.4326423074256396, 12);
  expect(cohensKappa(["a", "a"], ["a", "a"])).toBeNaN();
  expect(() => cohensKappa([1], [])).toThrow(/a label for each/);
});

test.each([
  [2, 0.95, -2.341240947234939, 2.7412409472349393],
  [3, 0.7, 0.0798693077339836, 0.7201306922660166],
  [8, 0.99, 0.03556237827030717, 0.8394376217296928],
  [201, 0.95, 0.45436020529361565, 0.5426547200795188],
])("Student's interval of %d values at %d", (count, confidence, low, high) => {
  expect(
    meanInterval(
      range(count, (i) => ((i * 37) % 11) / 10),
      confidence,
    ),
  ).toMatchObject(near(low, high, 9));
});

test.each([
  [0, 10, 0, 0.27753279986288926],
  [24, 30, 0.6269430358685175, 0.9049489282271013],
  [81, 263, 0.2552885198782742, 0.36620957698280004],
])("Wilson's interval of %d in %d", (passed, count, low, high) => {
  expect(scoreInterval(range(count, (i) => Number(i < passed)))).toMatchObject(near(low, high, 5));
});
