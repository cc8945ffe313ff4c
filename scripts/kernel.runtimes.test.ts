import { expect, test } from "vitest";
import { committedKernel, compileKernel } from "./kernel.mjs";

test("the committed kernel is what its source compiles to", async () => {
  expect(committedKernel().equals(await compileKernel()), "Run npm run build:kernel.").toBe(true);
});
