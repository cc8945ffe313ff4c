import { expect, test } from "vitest";
import { calls, project } from "./cli.fixture.js";

test("victor team run pauses for a member's write, and resume finishes", async () => {
  const file = "formation: pipeline\nmembers:\n  - id: writer\n  - id: editor\n    tools: []\n";
  const { victor, model, read } = await project(
    [calls("write_file", { path: "a", content: "x" }), "Draft", "Final"],
    { "t.yaml": file },
  );
  const paused = await victor(["team", "run", "t.yaml", "Write", "--thread", "t", ...model]);
  expect(paused).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("victor team resume t.yaml t --approve"),
  });
  expect(await victor(["team", "resume", "t.yaml", "t", "--approve"])).toMatchObject({
    code: 0,
    stdout: "Final\n",
    stderr: expect.stringContaining("✓ editor"),
  });
  expect(read("a")).toBe("x");
});
