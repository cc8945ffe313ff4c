import { expect, test } from "vitest";
import { chartOf } from "./chart.js";

test("dates lie apart as they do in time, and close values keep their digits", () => {
  const points = [
    ["2026-01-01", 1234567],
    ["2026-01-02", 1234568],
    ["2026-01-11", 1234567],
  ];
  const svg = chartOf("line", "Sales", ["day", "sum"], points);
  expect([...svg.matchAll(/cx="([\d.]+)"/g)].map(([, x]) => Number(x))).toEqual([70, 125, 620]);
  expect(svg).toContain(">1234567.2<");
});

test("a line runs along its axis, and long labels stay apart", () => {
  const line = chartOf(
    "line",
    "T",
    ["x", "y"],
    [
      [3, 1],
      [1, 2],
      [2, 3],
    ],
  );
  expect([...line.matchAll(/cx="([\d.]+)"/g)].map(([, x]) => Number(x))).toEqual([70, 345, 620]);
  const bars = chartOf(
    "bar",
    "T",
    ["x", "y"],
    [
      ["Regional office North", 1],
      ["Regional office South", 2],
    ],
  );
  expect(bars.match(/Regional…\w+/g)).toEqual(["Regional…North", "Regional…South"]);
});
