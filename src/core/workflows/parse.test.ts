import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { compileWorkflow, parseWorkflows, renderWorkflow } from "./index.js";
import { JSON_SCHEMA } from "./schema.fixture.js";
import { fileOf, workflowOf } from "./workflow.fixture.js";

const pass = (id, more = "") => `id: ${id}, type: passthrough${more && `, ${more}`}`;

test("a byte-order mark, CRLF, anchors and a missing root change nothing", () => {
  const clean = parseWorkflows(fileOf(["id: a, goal: Go, tool_budget: 3"]));
  const saved =
    "\uFEFFbase: &base\r\n  tool_budget: 3\r\nw:\r\n  nodes:\r\n  - <<: *base\r\n    id: a\r\n    goal: Go\r\n    next:\r\n";
  expect(parseWorkflows(saved)).toEqual(clean);
});

test.each([
  [fileOf([pass("a", "next: [b]")]), 'Line 4, column 44: There is no node "b".'],
  [fileOf(["id: a, type: agnet"]), /Line 4, column 24: "type": Expected .*"agnet"/],
  [fileOf(["id: a"]), 'Line 4, column 9: "goal" is missing.'],
  [
    fileOf(["id: a, goal: x, alowed_tools: []"]),
    /column 27: Unknown key "alowed_tools". Did you mean "allowed_tools"/,
  ],
  [fileOf(["id: a, goal: x, blocked_tools: [shell]"]), /Unknown key "blocked_tools"/],
  [fileOf(["id: a, type: compute, constraints: { network: false }"]), /column 48: Unknown key "network"/],
  [fileOf([pass("a"), pass("a")]), /Line 5, column 15: The id "a" is taken/],
  [fileOf([pass("a", "next: a"), pass("b")]), /Line 5, column 15: Nothing leads to "b"/],
  [fileOf([pass("a")], "schedule: { cron: '61 * * * *' }"), /Line 5, column 5: The cron/],
  [
    "w:\n  nodes:\n  - id: a\n    type: transform\n    transform: |\n      x = 1\n      y = x + * 2\n",
    'Line 7, column 15: Node "a": Expected a value, but found *.',
  ],
  ["w:\n  nodes: [\n", /Line 3, column 1/],
  ["```yaml\nw:\n  nodes: []", /Line 1, column 1: Remove the Markdown fence/],
  ["w: 1\n---\nw: 2", /Line 2, column 1: A second/],
  ["w: 1\nw: 2", 'Line 2, column 1: The key "w" is given twice.'],
  ["", "Line 1, column 1: There is no workflow"],
  ["a: &a [*a]", /Line 1, column 8: No anchor/],
  [`a: ${"[".repeat(5000)}${"]".repeat(5000)}`, /nested over 50/],
  ["#".repeat(1_000_001), /over 1,000,000/],
  [
    Array.from({ length: 30 }, (_, n) => `a${n}: &a${n} [${n ? `*a${n - 1}, *a${n - 1}` : 0}]`).join("\n"),
    /aliases expanded/,
  ],
])("a wrong file gets its place and cause (%#)", (text, message) => {
  expect(() => parseWorkflows(text)).toThrow(message);
});

test("an unknown key is refused, and one that begins with x- is a note", () => {
  expect(() => parseWorkflows(fileOf([pass("a", "when: ready")]), { file: "f.yaml" })).toThrow(
    'f.yaml, line 4, column 37: Unknown key "when".',
  );
  expect(() => workflowOf([pass("a")], "enabled: false")).toThrow('Unknown key "enabled"');
  expect(workflowOf([pass("a", "x-colour: red")], "x-owner: ops").nodes).toHaveLength(1);
});

test.each(["import json", "def f(x):\n        return x", "from os import path"])(
  "%s is refused with its node and the way out",
  (line) => {
    const text = `w:\n  nodes:\n  - id: tidy\n    type: transform\n    transform: |\n      x = 1\n      ${line}\n`;
    expect(() => parseWorkflows(text)).toThrow(
      /Line 7, column 7: Node "tidy": A transform cannot have .*"handler"/,
    );
  },
);

test("a long id and a code with a leading zero stay as they were typed", () => {
  const [node] = workflowOf([
    "id: a, type: compute, inputs: { id: 1234567890123456789, zip: 01234, n: 10 }",
  ]).nodes;
  expect(node.inputs).toEqual({ id: "1234567890123456789", zip: "01234", n: 10 });
});

test("a node falls into its neighbour only if nothing else leads there", () => {
  const fork = "id: c, type: condition, condition: x, branches: { yes: done, no: abort }";
  const { nodes } = workflowOf([pass("a"), fork, pass("done"), pass("abort")]);
  expect(nodes.map(({ next }) => next)).toEqual([["c"], [], [], []]);
});

test("variables come from the env option, and one that is not set stops the workflow from compiling", () => {
  const text = `w:\n  nodes:\n  - id: a\n    type: hitl\n    prompt: $env.A \${DIR}/x \${B:-b} $\${HOME}\n    timeout: \${T:-5}`;
  const { w } = parseWorkflows(text, { env: { A: "a", DIR: "d" } });
  expect(w.nodes[0]).toMatchObject({ prompt: `a d/x b \${HOME}`, timeout: 5 });
  expect(compileWorkflow(w)).toBeDefined();
  expect(() => compileWorkflow(parseWorkflows(text).w)).toThrow(
    /\$env.A, which is not set.*DIR}, which is not set/s,
  );
});

test("$ref imports a node from below the folder", () => {
  const readFile = () =>
    "nodes:\n- { id: x, goal: X }\n- { id: y, goal: Y }\n- { id: z, $ref: 'lib.yaml#z' }";
  const load = (ref) => parseWorkflows(fileOf([`$ref: '${ref}', id: a`]), { readFile }).w.nodes[0];
  expect(load("lib.yaml#y")).toMatchObject({ id: "a", goal: "Y" });
  expect(load("lib.yaml").goal).toBe("X");
  expect(() => load("lib.yaml#z")).toThrow(/circle/);
  for (const path of ["../lib.yaml", "/lib.yaml", "a\\..\\..\\b"])
    expect(() => load(path)).toThrow(/Line 4.*folder/);
});

test("a drawing needs no bindings, and shows branches and parallel nodes", () => {
  const drawing = renderWorkflow(
    workflowOf([
      "id: c, type: condition, condition: x, branches: { go: p }",
      "id: p, type: parallel, parallel_nodes: [k]",
      "id: k, type: compute",
    ]),
  );
  expect(drawing).toMatch(/subgraph n_1\["p"\][\s\S]*\["k"\][\s\S]*n_0 -\.->\|"go"\| n_1/);
});

test("the published JSON Schema is the parser's", async () => {
  await expect(`${JSON.stringify(JSON_SCHEMA, null, 2)}\n`).toMatchFileSnapshot(
    "../../../docs/workflow.schema.json",
  );
  const accepts = (node) => new Validator(JSON_SCHEMA, "7").validate(parse(fileOf([node]))).valid;
  expect(["id: a, goal: x", "$ref: a.yaml", "id: a", "id: a, type: hitl, fallback: x"].map(accepts)).toEqual([
    true,
    true,
    false,
    false,
  ]);
});
