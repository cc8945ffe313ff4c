import { afterAll, beforeAll, expect, test } from "vitest";
import { z } from "zod";
import { callGrammar } from "../../../src/adapters/providers/engine/call-grammar.js";
import { outputGrammar } from "../../../src/adapters/providers/engine/grammar.js";
import { GrammarState } from "../../../src/adapters/providers/engine/grammar-state.js";
import { HERMES } from "../../../src/adapters/providers/text/common-markup.js";
import { TEST_MODEL, useTestHome } from "../models/servers.fixture.js";
import { loadEngine } from "./engine.js";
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
  await expectGrammar(outputGrammar(z.toJSONSchema(schema)), accepted, refused);
});

/** Wherever a text is cut, our state after its start must give the engine a grammar that decides the same. */
async function expectGrammar(source, accepted, refused) {
  const allows = async (grammar, text) => (await llama.createGrammar({ grammar }))._testText(text);
  for (const text of [...accepted, ...refused]) {
    const chars = [...text];
    expect(await allows(source, text), text).toBe(accepted.includes(text));
    for (let at = 0; at < chars.length; at++) {
      const [state, rest] = [
        GrammarState.of(source).after(chars.slice(0, at).join("")),
        chars.slice(at).join(""),
      ];
      expect(!!state && (await allows(state.grammar, rest)), `${text} at ${at}`).toBe(
        accepted.includes(text),
      );
      if (accepted.includes(text)) expect(rest.slice(0, state.forced.length)).toBe(state.forced);
    }
  }
}

const TOOLS = [
  { name: "book", parameters: z.toJSONSchema(z.object({ port: z.string(), seats: z.int().optional() })) },
  { name: "bookings", parameters: { type: "object" } },
];
const call = (name, args) => `<tool_call>\n{"name": "${name}", "arguments": ${args}}\n</tool_call>`;

test("the grammar of calls has the offered tools and their keys, in any order, and bends no value", async () => {
  await expectGrammar(
    callGrammar(HERMES, TOOLS),
    [
      call("book", '{"seats": 2.5, "port": "C:\\work\n"}'),
      `${call("bookings", "{}")}\n${call("bookings", '{"id": 1234567890123456789}')}`,
    ],
    [
      call("boo", "{}"),
      call("book", "{}"),
      call("book", '{"harbour": "Kiel"}'),
      call("book", '{"port": Kiel}'),
    ],
  );
});

test("a call's grammar forces the text between the model's choices", () => {
  const state = GrammarState.of(callGrammar(HERMES, TOOLS));
  expect(state.after("<tool_call>\n{").forced).toBe('"name": "book');
  expect(state.after('<tool_call>\n{"name": "book"').forced).toBe(', "arguments": {"');
});
