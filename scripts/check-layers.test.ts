import { expect, test } from "vitest";
import { circlesIn, layerFaults } from "./check-layers.mjs";

test.each([
  ["src/core/a.ts", 'import "../tools/b.js";', "core may not import tools"],
  ["src/tools/a.ts", 'export * from "../../targets/node/b.js";', "tools may not import targets"],
  ["src/verticals/a.ts", 'import "../core/json.js";', "src/core/json.js is no public entry point"],
  ["src/adapters/a.ts", 'await import("node:fs");', "imports node:fs, which only Node has"],
  [
    "src/core/journal/a.ts",
    'import type { A } from "../policy/b.js";',
    "core/journal may not import core/policy",
  ],
  ["src/core/a.ts", "globalThis.process.env;", "names process"],
  ["src/core/a.ts", 'new Function("1");', "generates code"],
])("%s: %s", (file, text, fault) => {
  expect(layerFaults(file, text)).toEqual([fault]);
});

test("comments, strings and downward imports pass", () => {
  expect(layerFaults("src/tools/a.ts", 'import "../core/b.js"; // process\n"Buffer";')).toEqual([]);
});

test("two files may share types, and may not need each other at run time", () => {
  const circlesWith = (line) =>
    circlesIn(
      new Map([
        ["a.ts", 'import { b } from "./b.js";'],
        ["b.ts", line],
      ]),
    );
  expect(circlesWith('import type { A } from "./a.js";')).toEqual([]);
  expect(circlesWith('import { a } from "./a.js";')).toEqual(["a.ts -> b.ts -> a.ts"]);
});
