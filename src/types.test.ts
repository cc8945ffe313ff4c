import { expect, test } from "vitest";
import { typeFaults } from "./types.fixture.js";

test("the public types infer what users write, and catch their mistakes", () => {
  expect(typeFaults(new URL("types.test-d.ts", import.meta.url))).toBe("");
});
