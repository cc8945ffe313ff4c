import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../cli.fixture.js";

const times = (count, reply) => Array(count).fill(reply);
const lines = (splits) =>
  splits.map((split) => JSON.stringify({ input: "Capital?", expected: "Oslo", split })).join("\n");

test("victor eval writes a page, and exits with 5 on a regression and 2 on a broken case", async () => {
  const { victor, model, root, read } = await project([...times(5, "Oslo"), ...times(5, "Rome")], {
    "c.jsonl": lines(times(5)),
    "bad.jsonl": `${lines(times(2))}\n{`,
  });
  const first = await victor(["eval", "c.jsonl", ...model, "--json", "--html", "r.html"]);
  expect([first.code, read("r.html")]).toEqual([0, expect.stringContaining("<svg")]);
  expect((await victor(["eval", "c.jsonl", ...model, "--html", "c.jsonl"])).stderr).toMatch(/would replace/);
  writeFileSync(join(root, "before.json"), first.stdout);
  expect(await victor(["eval", "c.jsonl", ...model, "--baseline", "before.json"])).toMatchObject({
    code: 5,
    stdout: expect.stringContaining("WORSE: -100.0"),
  });
  expect(await victor(["eval", "bad.jsonl", ...model])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("bad.jsonl, line 3"),
  });
});

test("victor eval --resume asks the model nothing twice, and refuses an id that has no results", async () => {
  const { victor, model } = await project(times(2, "Oslo"), { "c.jsonl": lines(times(2)) });
  const first = await victor(["eval", "c.jsonl", ...model]);
  const [, id] = /--resume (\w+)/.exec(first.stderr);
  expect(await victor(["eval", "c.jsonl", ...model, "--resume", id])).toMatchObject({
    code: 0,
    stdout: first.stdout,
  });
  expect(await victor(["eval", "c.jsonl", ...model, "--resume", id.slice(1)])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("No results are kept"),
  });
});

test("victor optimize promotes a prompt, and rolls it back", async () => {
  const replies = [
    "No",
    "No",
    '{"instruction":"Say Oslo."}',
    "Oslo",
    "Oslo",
    ...times(5, "No"),
    ...times(5, "Oslo"),
  ];
  const suite = "cases: c.jsonl\noptimize:\n  sections: { system: Help. }\n  budget: 4\n";
  const { victor, model } = await project(replies, {
    "c.jsonl": lines(["train", "validation", ...times(5, "test")]),
    "s.yaml": suite,
  });
  expect((await victor(["optimize", "s.yaml", ...model])).stdout).toMatch(
    /^system:\nSay Oslo\..*100\.0 .* after\.\nPromoted as version 1/s,
  );
  expect((await victor(["optimize", "s.yaml", "--rollback"])).stdout).toBe("Now at version 0.\n");
});
