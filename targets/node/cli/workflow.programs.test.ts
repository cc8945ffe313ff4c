import { expect, test } from "vitest";
import { calls, project } from "./cli.fixture.js";

const FILES = {
  "w.yaml": `release:
  nodes:
    - { id: notes, goal: "Notes for {version}", tools: [] }
    - { id: channel, type: hitl, prompt: "Where to?", choices: [beta, stable] }
    - { id: publish, type: handler }
`,
  "h.mjs": "export const handlers = { publish: ({ state }) => state.channel + ': ' + state.notes };",
};

test("with no terminal a human step pauses, and the printed command goes on", async () => {
  const { victor, model } = await project(["Faster"], FILES);
  const paused = await victor([
    "workflow",
    "run",
    "w.yaml",
    "--handlers",
    "h.mjs",
    "--input",
    '{"version":2}',
    "-t",
    "r",
    ...model,
  ]);
  expect(paused).toMatchObject({ code: 3, stdout: "" });
  expect(paused.stderr).toMatch(/✓ notes.*Where to\?.*2\. stable/s);

  const [, command] = paused.stderr.match(/victor (workflow resume .*) ANSWER/);
  const done = await victor([...command.split(" "), "2"]);
  expect([done.code, JSON.parse(done.stdout).publish]).toEqual([0, "stable: Faster"]);
  expect((await victor(["workflow", "history", "r"])).stdout).toMatch(
    /2 +channel +publish +channel="stable".*Status: done/s,
  );
});

test("what is missing is listed before a model is looked for", async () => {
  const { victor, model } = await project([], FILES);
  const { code, stderr } = await victor(["workflow", "run", "w.yaml", "--sandbox", "off", ...model]);
  expect([code, stderr]).toEqual([
    2,
    'victor: Workflow "release" needs:\n- the handler "publish", for publish (missing_binding)\n',
  ]);
});

test("what a workflow wrote can be undone", async () => {
  const { victor, model, read } = await project([calls("write_file", { path: "n", content: "x" }), "Done."], {
    "w.yaml": "w: { nodes: [{ id: a, goal: Write }] }",
  });
  await victor(["workflow", "run", "w.yaml", "--yes", ...model]);
  expect([(await victor(["undo"])).stdout, read("n")]).toEqual(["Removed n\n", undefined]);
});
