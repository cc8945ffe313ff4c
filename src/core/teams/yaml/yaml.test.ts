import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import { Agent } from "../../agent/agent.js";
import { compileWorkflow, parseWorkflows } from "../../workflows/index.js";
import { compileTeam, parseTeam } from "../index.js";
import { cast, DOWN, divide } from "../team.fixture.js";
import { JSON_SCHEMA } from "./schema.fixture.js";

const FILE = `formation: Hierarchical
members:
  - { id: lead, team_role: Supervisor, model: big, reasoning_effort: high }
  - id: pair
    goal:
    team:
      formation: group-chat
      members: [{ id: a, backstory: Old hand., expertise: [tides] }, { id: b }]
`;

test("a file names models, nests teams, and spells its words freely", async () => {
  const [big, model] = [cast({ lead: divide("pair") }), cast({ a: { content: "A", done: true } })];
  expect(() => compileTeam(parseTeam(FILE))).toThrow(/needs:\n- the model "big"/);
  const members = compileTeam(parseTeam(FILE), { agent: new Agent({ model }), models: { big } });
  expect(await members.run("Task")).toMatchObject({ status: "done", output: "Sum of pair" });
  expect(big.requests[0].thinking).toBe("high");
  expect(model.requests[0].messages[0].parts[0].text).toMatch(
    /^You are a. Old hand.\nYour expertise: tides./,
  );
});

test("a fault is refused with its place", () => {
  expect(() => parseTeam(FILE.replace("model: big", "modle: big"), { file: "t.yaml" })).toThrow(
    't.yaml, line 3, column 40: Unknown key "modle".',
  );
  expect(() => parseTeam(FILE.replace("id: b", "id: a"))).toThrow(/Two members have the id "a"/);
  expect(() => parseTeam("")).toThrow(/There is no team/);
  expect(() =>
    parseWorkflows(
      "w:\n  nodes:\n    - { id: t, type: team, goal: x, team_formation: debate, members: [{ id: a }] }",
    ),
  ).toThrow(/Line 3.*needs at least 2/);
});

test("a workflow's team fails its node, unless it may go on", async () => {
  const agent = new Agent({ model: cast({ a: DOWN }) });
  const run = (more) =>
    compileWorkflow(
      parseWorkflows(`w: { nodes: [{ id: t, type: team, goal: x, members: [{ id: a }], ${more} }] }`).w,
      { agent },
    ).invoke({});
  await expect(run("")).rejects.toMatchObject({ code: "team_failed" });
  expect((await run("continue_on_error: true")).state.t).toMatchObject({
    success: false,
    failed: ["a"],
    reason: "member_failed",
  });
});

test("the published JSON Schema is the parser's", async () => {
  await expect(`${JSON.stringify(JSON_SCHEMA, null, 2)}\n`).toMatchFileSnapshot(
    "../../../../docs/team.schema.json",
  );
  const accepts = (team) => new Validator(JSON_SCHEMA, "7").validate(team).valid;
  const inner = { formation: "debate", members: [{ id: "b", team_role: "judge" }] };
  expect(accepts({ members: [{ id: "a", team: inner }] })).toBe(true);
  expect(accepts({ members: [{ id: "a", team: { ...inner, slots: 0 } }] })).toBe(false);
  expect(accepts({ members: [{ id: "a", gaol: "x" }] })).toBe(false);
});
