import { expect, test } from "vitest";
import { typeFaults } from "../../src/types.fixture.js";

test("Cloudflare's own types fit ours", () => {
  expect(typeFaults(new URL("types.test-d.ts", import.meta.url))).toBe("");
});
