import { afterAll, beforeAll, expect, test } from "vitest";
import { z } from "zod";
import { TEST_MODEL, useTestHome } from "../models/servers.fixture.js";
import { loadEngine } from "./engine.js";
import { outputGrammar } from "./grammar.js";
import { prepareEmbedded } from "./prepare.js";

let llama;
beforeAll(async () => {
  useTestHome();
  await prepareEmbedded(TEST_MODEL, { onNotice: console.error });
  llama = await (await loadEngine()).getLlama({ build: "never", gpu: false });
});
afterAll(() => llama?.dispose());

const tree = z.object({
  get children() {
    return z.array(tree);
  },
});

test.each([
  [
    "optional properties",
    z.object({ a: z.int().optional(), b: z.int(), c: z.int().optional() }),
    ['{"b": 2}', '{"a": 1, "b": 2}', '{\n  "b": 2,\n  "c": -3\n}'],
    ["{}", '{"a": 1}', '{, "b": 2}', '{"b": 2,}', '{"b": 2.5}', '{"b": 2, "d": 4}'],
  ],
  [
    "only optional properties",
    z.object({ a: z.null(), b: z.null() }).partial(),
    ["{}", '{"b": null}'],
    ["[]"],
  ],
  [
    "a union",
    z.union([z.number(), z.enum(['"', "é\\"])]).nullable(),
    ["1e3", '"\\""', '"é\\\\"', "null"],
    ['"x"'],
  ],
  ["string lengths", z.string().min(1).max(2), ['"\\n"', '"日本"'], ['""', '"abc"', '"\n"']],
  ["a very long string", z.string().max(100_000), ['"abc"'], ["1"]],
  [
    "array lengths",
    z.array(z.boolean()).min(1).max(2),
    ["[true]", "[true, false]"],
    ["[]", "[true, true, true]"],
  ],
  ["a tuple", z.tuple([z.string(), z.int()]), ['["a", 1]'], ['["a"]', '[1, "a"]']],
  ["a record", z.record(z.string(), z.int()), ["{}", '{"x": 1, "y": 2}'], ['{"x": "1"}']],
  ["any value", z.unknown(), ['{"a": [1, {"b": null}]}'], ["yes"]],
  ["a recursive schema", tree, ['{"children": [{"children": []}]}'], ['{"children": [{}]}']],
])("llama.cpp follows the grammar for %s", async (_, schema, accepted, refused) => {
  const grammar = await llama.createGrammar({ grammar: outputGrammar(z.toJSONSchema(schema)) });
  expect([...accepted, ...refused].filter((text) => grammar._testText(text))).toEqual(accepted);
});
