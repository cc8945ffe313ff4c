import { expect, test } from "vitest";
import { middlewareFaults } from "./check-middleware.mjs";

const faultsOf = (file, text) =>
  middlewareFaults(
    new Map([
      ["src/index.ts", 'export { open, type Shape } from "./core/agent/a.js";'],
      [file, text],
    ]),
    ["src/index.ts"],
  );

test("middleware may import what is public, its own files and general helpers", () => {
  const text =
    'import { open as o, type Shape } from "../agent/a.js"; import { b } from "./b.js"; import { c } from "../json.js";';
  expect(faultsOf("src/core/policy/x.ts", text)).toEqual([]);
});

test.each([
  ["src/core/policy/x.ts", 'import { hidden } from "../agent/a.js";', /no entry point exports hidden/],
  ["src/core/budget/x.ts", 'import * as all from "../agent/a.js";', /no entry point exports \*/],
  ["src/tools/x.ts", 'import { scopeOf } from "../core/journal/context.js";', /only the engine/],
])("%s: %s", (file, text, fault) => {
  expect(faultsOf(file, text)).toEqual([expect.stringMatching(fault)]);
});
