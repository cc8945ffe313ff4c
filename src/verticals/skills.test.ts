import { expect, test } from "vitest";
import { localFiles } from "../../targets/node/index.js";
import { workspace } from "../../targets/node/scratch.fixture.js";
import { Agent, tool } from "../index.js";
import { assertStablePrefix, scriptedModel } from "../testing/index.js";
import { parseSkill, readSkills, skills } from "./index.js";

const FOLDER = {
  "tides/Skill.md": "\ufeff---\r\ndescription: Use when: the sea matters\r\n---\r\nRead table.txt.\r\n",
  "tides/table.txt": "High at noon",
  "terse.yaml": "description: Short\nprompt_fragment: Be brief.\nmax_tool_calls: 1\nrequired_tools: [look]\n",
  "needy.yml": "description: Needy\nprompt_fragment: x\nrequired_tools: [shell]\n",
  "broken/SKILL.md": "---\nname: broken\n---\nText",
};

test("skills load from both formats, and on demand at the end of the prompt", async () => {
  const found = await readSkills(localFiles(workspace(FOLDER)));
  expect(found.problems).toEqual(['broken/SKILL.md: "description" is missing.']);
  const uses = [
    { name: "tides" },
    { name: "tides", file: "table.txt" },
    { name: "tides", file: "../terse.yaml" },
    { name: "needy" },
    { name: "terse" },
  ];
  const calls = [
    ...uses.map((args) => ({ name: "use_skill", args })),
    { name: "look", args: { n: 1 } },
    { name: "look", args: { n: 2 } },
  ];
  const model = scriptedModel([...calls.map((call) => ({ calls: [call] })), "Done"]);
  await new Agent({
    model,
    tools: [tool({ name: "look", description: "", execute: () => "Seen" })],
    use: [skills(found.skills)],
  }).run("Go");

  expect(JSON.stringify(model.requests[0])).toMatch(/^(?!.*Read table).*tides: Use when: the sea matters/);
  expect(model.requests.slice(1).map(({ messages }) => messages.at(-1).parts[0].text)).toEqual([
    "Read table.txt.",
    "High at noon",
    expect.stringContaining("not in the skill's folder"),
    expect.stringContaining("you lack: shell"),
    "Be brief.",
    "Seen",
    expect.stringContaining("calls are used"),
  ]);
  assertStablePrefix(model.requests);
});

test("a skill that was pasted from a chat is read", async () => {
  const pasted = '```yaml\nname: a\ndescription:\u00a0Short\nprompt_fragment: x\nmax_tool_calls: "3"\n```\n';
  expect(await parseSkill(pasted)).toMatchObject({ description: "Short", maxToolCalls: 3 });
});

test("a skill in Windows-1252 is read, and the guess is named", async () => {
  const saved = Buffer.from("description: Café\nprompt_fragment: x\n", "latin1");
  expect(await readSkills(localFiles(workspace({ "a.yaml": saved })))).toMatchObject({
    skills: [{ description: "Café" }],
    notes: [expect.stringContaining("a.yaml was read as Windows-1252")],
  });
});
