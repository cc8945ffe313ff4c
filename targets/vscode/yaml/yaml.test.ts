import { expect, test } from "vitest";
import teamSchema from "../../../docs/team.schema.json" with { type: "json" };
import workflowSchema from "../../../docs/workflow.schema.json" with { type: "json" };
import { check } from "./check.js";
import { completionsAt } from "./completion.js";
import { kindOf } from "./kind.js";

const FLOW = "workflows:\n  release:\n    nodes:\n      - id: draft\n        goal: Write\n";
const TEAM = "formation: reflection\nmembers:\n  - id: writer\n  - id: editor\n    team_role: critic\n";
const noFiles = () => "";
const arrows = ({ edges }) => edges.map(({ from, to }) => `${from}>${to}`.replaceAll("_", "")).sort();

test.each([
  ["flow.yaml", FLOW, "workflow"],
  ["flow.yml", `${FLOW}      - id: [`, "workflow"],
  ["bare.yaml", "release:\n  nodes:\n    - { id: a, type: hitl }", "workflow"],
  ["new.workflow.yaml", "", "workflow"],
  ["desk.yaml", `\ufeff${TEAM.replaceAll("\n", "\r\n")}`, "team"],
  [".circleci/config.yml", "version: 2.1\nworkflows:\n  build:\n    jobs: [test]", undefined],
  ["n8n.yaml", "workflows:\n  a:\n    nodes: [{ id: 1, type: n8n-nodes-base.set }]", undefined],
  ["match.yaml", "formation: 4-4-2\nmembers: [Ada]", undefined],
  ["kind.yaml", "kind: Cluster\nnodes:\n  - role: worker", undefined],
  ["values.yaml", "redis:\n  nodes:\n    - { id: 1, type: primary }", undefined],
  ["team.yaml", "members:\n  - { id: 7, name: Ada, role: maintainer }", undefined],
])("%s is known for what it is", (file, text, kind) => {
  expect(kindOf(file, text)).toBe(kind);
});

test.each([
  ["workflow", `${FLOW}        next: [gone]\n`, [5, false, "gone"]],
  ["workflow", `${FLOW}  empty: { description: x }\n`, [5, true, "skipped"]],
  ["team", TEAM.replace("team_role", "team_rol"), [4, false, "team_rol"]],
  ["team", TEAM.replace("editor", "Writer"), [3, false, "Two members"]],
  ["team", `${TEAM}model: $env.NO_SUCH_MODEL\n`, [5, true, "not set"]],
])("a mistake in a %s is on its line", (kind, text, [line, isWarning, words]) => {
  expect(check(kind, text, noFiles).findings).toMatchObject([
    { line, isWarning, message: expect.stringContaining(words) },
  ]);
});

test("a diagram has the branches of a parallel node, and a team's loop with its way out", () => {
  const parallel = `${FLOW}      - { id: both, type: parallel, parallel_nodes: [a, b], next: [draft] }
      - { id: a, goal: A }\n      - { id: b, goal: B }\n`;
  expect(arrows(check("workflow", parallel, noFiles).outlines[0])).toEqual(
    "a>draft b>draft both>a both>b draft>both start>draft".split(" "),
  );
  expect(arrows(check("team", `${TEAM}  - { id: chief, team_role: reviewer }`, noFiles).outlines[0])).toEqual(
    "chief>end editor>chief editor>writer start>writer writer>chief writer>editor".split(" "),
  );
  const branching = `${FLOW}      - { id: c, type: condition, condition: "x", branches: { a: draft, b: draft } }`;
  expect(check("workflow", branching, noFiles).outlines[0].edges.at(-1).label).toBe("a, b");
});

test("every member of a team is in its diagram", () => {
  const members = "members: [{ id: a }, { id: b, reports_to: a }, { id: boss, team_role: supervisor }]";
  for (const formation of ["multi_level_hierarchy", "hierarchical", "adaptive", "consensus"]) {
    const text = `formation: ${formation}\n${formation.startsWith("multi") ? members : members.replace(", reports_to: a", "")}`;
    const { findings, outlines } = check("team", text, noFiles);
    expect(findings).toEqual([]);
    expect(outlines[0].nodes.map(({ name }) => name)).toEqual(expect.arrayContaining(["a", "b", "boss"]));
  }
});

test("completion offers the keys of a node's type, the values of a key, and ids", () => {
  const at = (schema, text) =>
    completionsAt(schema, text.replace("|", ""), text.indexOf("|")).map(({ label }) => label);
  const ofAgent = at(workflowSchema, `${FLOW}        to|\n`);
  expect(["tools", "branches", "goal"].map((key) => ofAgent.includes(key))).toEqual([true, false, false]);
  expect(at(workflowSchema, `${FLOW}      - id: b\n        type: condition\n        |`)).toContain(
    "branches",
  );
  expect(at(workflowSchema, `${FLOW}      - id: b\n        type: |`)).toContain("hitl");
  expect(at(workflowSchema, `${FLOW}        next:\n          - |`)).toEqual(["draft"]);
  expect(at(workflowSchema, `${FLOW}        name: Some |`)).toEqual([]);
  expect(at(teamSchema, "|")).toContain("members");
  expect(at(teamSchema, `${TEAM}  - id: pair\n    team:\n      formation: de|`)).toContain("debate");
});
