import { describe, expect, test } from "vitest";
import { z } from "zod";
import { Agent } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { seeded } from "../random.fixture.js";
import { repairJson } from "../written-json.js";
import { call, counted, resultsIn } from "./agent.fixture.js";
import { coerce } from "./near-misses.js";

describe("repair", () => {
  test.each([
    ["{'a': 'it\\'s \"so\"'}", { a: 'it\'s "so"' }],
    ['{a: 1e3, b_2 : [1, 2,], "c": "x,]",}', { a: 1000, b_2: [1, 2], c: "x,]" }],
    ['{"a": True, "b": None, "c": "None: True"}', { a: true, b: null, c: "None: True" }],
    ['{"a": "one\ntwo\t\\n"}', { a: "one\ntwo\t\n" }],
    ['{"a": "\\d+\\."}', { a: "\\d+\\." }],
  ])("%s", (text, value) => {
    expect(JSON.parse(repairJson(text))).toEqual(value);
  });

  test.each(['{"a": "cut', "{'a': 1", '{"a": [1, 2}', '{"a": NaN}', '{"a": word}', '{"a": 1,, }', "'", ""])(
    "never guesses at %s",
    (text) => expect(repairJson(text)).toBe(text),
  );

  test("no start of a document becomes valid, and the whole one keeps its value", () => {
    const random = seeded(3);
    const text = () =>
      Array.from({ length: random.below(6) }, () => random.pick([..."a'\"\\,}]:\n ", "None"])).join("");
    for (let round = 0; round < 100; round++) {
      const value = { a: text(), b: [text(), random.below(9)], c: { d: text() } };
      const sloppy = `{a: ${JSON.stringify(value.a)}, 'b': ${JSON.stringify(value.b)}, c: ${JSON.stringify(value.c)},}`;
      expect(JSON.parse(repairJson(sloppy))).toEqual(value);
      const start = sloppy.slice(0, random.below(sloppy.length));
      expect(repairJson(start)).toBe(start);
    }
  });
});

describe("coercion", () => {
  const of = (schema) => z.toJSONSchema(schema, { io: "input" });
  test.each([
    [z.int(), " 3", 3],
    [z.number().nullable(), "-2.5", -2.5],
    [z.boolean(), "False", false],
    [z.string(), 90210, "90210"],
    [z.array(z.int()), "[1, '2']", [1, 2]],
    [z.array(z.string()), "one", ["one"]],
    [z.enum(["low", "high"]), "HIGH", "high"],
    [z.object({ a: z.int().optional(), b: z.int().nullish() }), { a: null, b: null }, { b: null }],
    [z.object({ a: z.object({ b: z.int() }) }), { a: '{"b": "1"}' }, { a: { b: 1 } }],
  ])("mends a near miss (%#)", (schema, given, wanted) => {
    expect(coerce(given, of(schema))).toEqual(wanted);
  });

  test.each([
    [z.union([z.string(), z.number()]), "3"],
    [z.any(), "3"],
    [z.string(), '{"a": 1}'],
    [z.int(), "three"],
    [z.int(), ""],
    [z.enum(["ab", "AB"]), "Ab"],
    [z.object({ a: z.int() }), { a: null, constructor: "1" }],
  ])("leaves what is allowed or in doubt (%#)", (schema, given) => {
    expect(coerce(given, of(schema))).toEqual(given);
  });
});

describe("in a run", () => {
  const input = z.object({ days: z.number() });

  test("the approver, middleware and the tool see the mended arguments, and the thread keeps what was written", async () => {
    const seen = [];
    const forecast = counted({ name: "forecast", input, needsApproval: true, execute: (args) => args });
    const watch = { tool: (made, _, next) => seen.push(made.args) && next(made) };
    const model = scriptedModel([call("forecast", "{'days': '3',}"), "Done"]);
    const agent = new Agent({ model, tools: [forecast], use: [watch] });
    const [{ id, value }] = (await agent.run("Go", { thread: "t" })).interrupts;
    await agent.resume("t", { [id]: { approved: true } });

    expect([value.args, ...seen]).toEqual([{ days: 3 }, { days: 3 }, { days: 3 }]);
    expect(resultsIn(model.requests[1])).toEqual(['{"days":3}']);
    expect(model.requests[1].messages[1].parts[0].arguments).toBe("{'days': '3',}");
  });

  test("text that holds a number too large to store is an invalid call, not a failed run", async () => {
    const model = scriptedModel([call("forecast", { days: "1e999" }), "Sorry"]);
    await new Agent({ model, tools: [counted({ name: "forecast", input })] }).run("Go");
    expect(resultsIn(model.requests[1])[0]).toMatch(/^Invalid arguments/);
  });

  test("typed output is mended too", async () => {
    const result = await new Agent({ model: scriptedModel(["{days: '2'}"]) }).run("Go", { output: input });
    expect(result.output).toEqual({ days: 2 });
  });
});
