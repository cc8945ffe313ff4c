import { expect, test } from "vitest";
import { scriptProject } from "./script.fixture.js";

const project = await scriptProject(new URL("failing.fixture.ts", import.meta.url));

test("a bundled test fails where vitest would fail it, and so does a file with no tests", async () => {
  const results = await project.run([process.execPath, "main.js"]);
  expect(results.filter(({ error }) => !error)).toEqual([{ name: "file > group > 1 is 1" }]);
  expect(results).toHaveLength(6);
});
