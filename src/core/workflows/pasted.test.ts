import { expect, test } from "vitest";
import { parseCases } from "../evaluation/cases.js";
import { Source } from "../yaml/source.js";

const read = (text) => new Source(text, undefined, undefined).value;
const CLEAN =
  "w:\n  nodes:\n    - goal: |\n        Run:\u00a0this\n\n        \tmake\n        ```\n      id: a\u00a0b\n";

test.each([
  ["a fence", `\n\`\`\`yaml\r\n${CLEAN}\`\`\`\n`],
  ["no-break spaces after keys and dashes", CLEAN.replace(/(goal:|id:|-) /g, "$1\u00a0")],
  ["no-break spaces as the indent", CLEAN.replace(/^ +/gm, (indent) => "\u00a0".repeat(indent.length))],
  ["tabs as the indent", CLEAN.replace(/^ +/gm, (indent) => "\t".repeat(indent.length / 2))],
])("YAML with %s gives the same values, and text stays as it is", (_, text) => {
  expect(read(text)).toEqual({ w: { nodes: [{ goal: "Run:\u00a0this\n\n\tmake\n```\n", id: "a\u00a0b" }] } });
});

test("tabs beside spaces are refused, and a fence leaves each line its number", () => {
  expect(() => read("```\na:\n  b: 1\nc:\n\td: 2\n```")).toThrow(/Line 5.*Tabs/);
});

test("JSON Lines may have a fence and commas at their ends", () => {
  expect(parseCases('```jsonl\n{"input":"a","split":" Test "}\n{"input":"b,}",},\n```\n')).toEqual([
    { id: "1", input: "a", split: "test" },
    { id: "2", input: "b,}" },
  ]);
});
