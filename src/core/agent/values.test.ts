// What passes between a model and a tool.
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import * as z4 from "zod";
import * as mini from "zod/mini";
import * as z3 from "zod/v3";
import { markersOf } from "../../adapters/providers/text/markers.js";
import { Agent, jsonSchema, policy, redact, tool } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { roundsOf, seeded } from "../random.fixture.js";
import { call, resultsIn } from "./agent.fixture.js";
import { describeSchema, readArguments, readJson } from "./schema.js";

/** What the tool got, or else what the model was told. */
async function received(input, args) {
  const got = [];
  const model = scriptedModel([call("take", args), "Done."]);
  const take = tool({ name: "take", description: "Takes", input, execute: (given) => got.push(given) });
  await new Agent({ model, tools: [take] }).run("Go");
  return got[0] ?? resultsIn(model.requests[1])[0];
}

async function shown(execute, more = {}, use = []) {
  const model = scriptedModel([call("give"), "Done."]);
  await new Agent({
    model,
    use,
    tools: [tool({ name: "give", description: "Gives", execute, ...more })],
  }).run("Go");
  return resultsIn(model.requests[1])[0];
}

const TEXTS = [
  "2.0",
  "007",
  "null",
  "True",
  "[1]",
  '{"a": 1}',
  "",
  " x ",
  "C:\\new\\table",
  "a\nb",
  "1234567890123456789",
  "é🦭",
  "<b>",
  "'",
];
const NUMBERS = [0, -1, 2.5, 1e21, 1e-7, 0.1 + 0.2, Number.MAX_SAFE_INTEGER];

/** A schema, with its definitions in `$defs`, and a value that it takes. */
function sample(random, $defs, depth = 0) {
  const { below, pick } = random;
  const inner = () => sample(random, $defs, depth + 1);
  const kinds = [
    () => [{ type: "string" }, pick(TEXTS)],
    () => [{ type: "number" }, pick(NUMBERS)],
    () => [{ type: "boolean" }, !below(2)],
    () => [{ enum: ["ab", "AB", "2"] }, pick(["ab", "AB", "2"])],
    () => [{ type: ["integer", "null"] }, pick([null, 7])],
    () => ((items, item) => [{ type: "array", items }, below(3) ? [item, item] : []])(...inner()),
    () => ((a, value) => [{ type: "object", properties: { a }, required: ["a"] }, { a: value }])(...inner()),
    () => {
      const [schema, value] = inner();
      const name = `T${Object.keys($defs).length}`;
      $defs[name] = schema;
      return [pick([{ $ref: `#/$defs/${name}` }, { allOf: [{ $ref: `#/$defs/${name}` }] }]), value];
    },
  ];
  return pick(depth > 2 ? kinds.slice(0, 5) : kinds)();
}

describe("what a model wrote validly reaches the tool unchanged", () => {
  test("as JSON, under any union too", () => {
    const random = seeded(19);
    for (let round = 0; round < roundsOf(2000); round++) {
      const $defs = {};
      const [[schema, value], [other]] = [sample(random, $defs), sample(random, $defs)];
      const field = random.pick([
        schema,
        { anyOf: [other, schema] },
        { oneOf: [schema, { type: "null" }] },
        {},
      ]);
      const text = JSON.stringify({ x: value }, null, random.below(2));
      expect(
        readJson(text, { type: "object", properties: { x: field }, $defs }),
        JSON.stringify(field),
      ).toEqual({ value: { x: value } });
    }
  });

  const readXml = (text, tools) => markersOf().readCalls("<function=", text, tools);

  test("as XML", () => {
    const random = seeded(20);
    for (let round = 0; round < roundsOf(2000); round++) {
      const $defs = {};
      const [[x, first], [y, second]] = [sample(random, $defs), sample(random, $defs)];
      const tools = [
        { name: "take", parameters: { type: "object", properties: { x, y }, required: ["x", "y"], $defs } },
      ];
      const written = (value) => (typeof value === "string" ? value : JSON.stringify(value));
      const text = `<function=take>\n<parameter=x>\n${written(first)}\n</parameter>\n<parameter=y>\n${written(second)}\n</parameter>\n</function>`;
      expect(readArguments(readXml(text, tools).calls[0], tools), text).toEqual({
        value: { x: first, y: second },
      });
    }
  });

  test("as XML whose value has tags: whole, or not at all", () => {
    const { below, pick } = seeded(21);
    const tools = [{ name: "take", parameters: { type: "object", properties: { x: { type: "string" } } } }];
    const pieces = ["<function=f>", "<parameter=p>", "</parameter>", "</function>", "text", "\n", "\n"];
    const read = (x) => {
      const { calls } = readXml(`<function=take>\n<parameter=x>\n${x}\n</parameter>\n</function>`, tools);
      return readArguments(calls[0], tools).value;
    };
    const shownCall =
      "Like this:\n<function=f>\n<parameter=p>\n1\n</parameter>\n</function>\nOr </parameter> so.";
    expect(read(shownCall)).toEqual({ x: shownCall });
    for (let round = 0; round < roundsOf(3000); round++) {
      const x = Array.from({ length: 1 + below(6) }, () => pick(pieces)).join("");
      // These spell the end of a value and the start of another, which no reader could tell from the real thing.
      if (/<\/parameter>\s*(<parameter=|<\/function>.*<parameter=)/s.test(x)) continue;
      expect([undefined, { x }], x).toContainEqual(read(x));
    }
  });
});

describe("mending", () => {
  const field = (schema) => z4.object({ x: schema });
  test.each([
    [z4.string(), "2.0", "2.0"],
    [z4.string(), "1234567890123456789", "1234567890123456789"],
    [z4.array(z4.string()), '"2.0"', ["2.0"]],
    [z4.array(z4.string()), '"[1.10, 7e0]"', ["1.10", "7e0"]],
    [z4.array(z4.int()).nullable(), '"3"', [3]],
    [z4.number(), "2.50", 2.5],
    [z4.bigint(), "1234567890123456789", 1234567890123456789n],
    [z4.string(), '"D:\\work\\docs"', "D:\\work\\docs"],
    [z4.string(), '"C:\\users"', "C:\\users"],
    [
      z4.discriminatedUnion("k", [
        z4.object({ k: z4.literal("a"), n: z4.int() }),
        z4.object({ k: z4.literal("b"), n: z4.string() }),
      ]),
      '{"k": "a", "n": "1"}',
      { k: "a", n: 1 },
    ],
  ])("keeps the value (%#)", async (schema, written, value) => {
    expect(await received(field(schema), `{"x": ${written}}`)).toEqual({ x: value });
  });

  test.each([
    [z4.number(), "1234567890123456789", "more digits"],
    [z4.any(), '{"deep": [9007199254740993]}', "more digits"],
    [z4.array(z4.number()), '"[9007199254740993]"', "more digits"],
    [z4.string(), "1234567890123456800", "in quotes"],
    [z4.string(), '"D:\\work\\notes"', "each backslash as two"],
    [z4.array(z4.string()), '["D:\\work", "C:\\temp"]', "each backslash as two"],
    [z4.array(z4.string()), "\"['a', 'b'\"", "expected array"],
    [z4.date(), '"2031-02-30"', "Expected a date"],
    [z4.date(), '"2031-05-04T08:00"', "Expected a date"],
    [z4.date(), '"04/05/2031"', "Expected a date"],
  ])("refuses what has two readings (%#)", async (schema, written, cause) => {
    expect(await received(field(schema), `{"x": ${written}}`)).toContain(cause);
  });
});

describe("schemas", () => {
  const classic = (z) =>
    z.object({
      name: z.string().min(1).describe("Who"),
      seats: z.number().int().min(1).default(1),
      kind: z.enum(["car", "foot"]).nullable(),
      days: z.array(z.date()).max(3),
      until: z.union([z.date(), z.number()]).optional(),
    });
  const withoutStandard = (schema, kept) => Object.create(schema, { "~standard": { value: kept } });
  const early4 = classic(z4);
  const flavours = {
    "zod 4": classic(z4),
    "zod 4.0": withoutStandard(early4, { vendor: "zod", validate: early4["~standard"].validate }),
    "zod 3": classic(z3),
    "zod 3.22": withoutStandard(classic(z3)),
    "zod/mini": mini.object({
      name: mini.string().check(mini.minLength(1)).register(mini.globalRegistry, { description: "Who" }),
      seats: mini._default(mini.int().check(mini.gte(1)), 1),
      kind: mini.nullable(mini.enum(["car", "foot"])),
      days: mini.array(mini.date()).check(mini.maxLength(3)),
      until: mini.optional(mini.union([mini.date(), mini.number()])),
    }),
    valibot: v.object({
      name: v.pipe(v.string(), v.minLength(1), v.description("Who")),
      seats: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)), 1),
      kind: v.nullable(v.picklist(["car", "foot"])),
      days: v.pipe(v.array(v.date()), v.maxLength(3)),
      until: v.optional(v.union([v.date(), v.number()])),
    }),
  };

  test.each(Object.entries(flavours))(
    "%s is described as zod 4 describes itself, and takes dates",
    async (_, schema) => {
      expect(describeSchema(schema, "it")).toEqual(describeSchema(flavours["zod 4"], "it"));
      const [day, moment] = ["2031-05-04", "2031-05-04T08:00:00+02:00"];
      const args = { name: "Ada", kind: null, days: [day, moment], until: day };
      expect(await received(schema, args)).toEqual({
        ...args,
        seats: 1,
        days: [new Date(day), new Date(moment)],
        until: new Date(day),
      });
    },
  );

  test("zod 3's effects, native enums and recursion are described", async () => {
    const tree = z3.object({
      label: z3
        .string()
        .trim()
        .refine(Boolean)
        .transform((text) => text.toUpperCase()),
      level: z3.nativeEnum({ Low: 0, 0: "Low", High: 1, 1: "High" }),
      children: z3.lazy(() => z3.array(tree)).optional(),
    });
    const described = describeSchema(tree, "it");
    expect(described).toMatchObject({
      type: "object",
      required: ["label", "level"],
      properties: { level: { enum: [0, 1] } },
    });
    const args = { label: "a", level: 0, children: [{ label: "b", level: "1" }] };
    expect((await received(tree, args)).children).toEqual([{ label: "B", level: 1 }]);
    expect(await received(jsonSchema(described), { ...args, children: [{}] })).toContain("label");
  });
});

describe("results", () => {
  class Money {
    cents = 5n;
    format() {}
  }
  test.each([
    [new Date(0), "1970-01-01T00:00:00.000Z"],
    [new Map([["a", new Set([1])]]), '{"a":[1]}'],
    [new Map([[1, undefined]]), "[[1,null]]"],
    [{ price: new Money(), mean: Number.NaN, reload() {} }, '{"price":{"cents":"5"},"mean":"NaN"}'],
    [
      [new URL("https://a.example/b"), Uint8Array.of(1, 2), Float32Array.of(0.5)],
      '["https://a.example/b",{"base64":"AQI="},[0.5]]',
    ],
    [
      [Object.assign(new RangeError("Too far"), { config: { key: "secret" } })],
      '[{"name":"RangeError","message":"Too far"}]',
    ],
  ])("show an ordinary object (%#)", async (value, text) => {
    expect(await shown(() => value)).toBe(text);
  });

  test("are seen by rules as they are stored, and by toModelOutput as they were returned", async () => {
    expect(await shown(() => new Map([["pin", "PIN-1"]]), {}, [policy([redact("PIN-1")])])).toBe(
      '{"pin":"[REDACTED]"}',
    );
    expect(await shown(() => ({ at: new Date(0) }), { toModelOutput: ({ at }) => at.getUTCFullYear() })).toBe(
      "1970",
    );
  });

  test.each([
    [{ status: 404, error: { message: "No such order" }, config: { key: "secret" } }, "No such order (404)"],
    [{ errors: [{ message: "One" }, { message: "Two" }] }, "One; Two"],
    [new AggregateError([new Error("Refused")]), "Refused"],
    [{ ok: false }, "An object with no message was thrown. It has: ok"],
  ])("give the reason of what was thrown (%#)", async (thrown, text) => {
    expect(await shown(() => Promise.reject(thrown))).toBe(text);
  });
});

describe("typed output", () => {
  const output = z4.object({ stars: z4.number() });
  const answering = (text) => new Agent({ model: scriptedModel(() => text) }).run("Rate it", { output });

  test.each([
    'My rating [see below] is {"stars": 4}. Enjoy {name}!',
    'So:\n```json\n{"stars": 4}\n```\nThat is {"stars":4}.',
    '{"stars": 4, "why": "a ``` fence and a }"} Done.',
  ])("is found in %j", async (text) => {
    expect((await answering(text)).output).toEqual({ stars: 4 });
  });

  test.each([
    'Not {"stars": 1} but {"stars": 4}',
    'Like {"stars": 1}, so {"stars": four}',
    '{"all": [{"stars": 1}, ',
  ])("is not guessed from %j", (text) =>
    expect(answering(text)).rejects.toMatchObject({ code: "invalid_output" }),
  );

  test("is checked after a resume that does not repeat the schema", async () => {
    const ask = tool({ name: "ask", description: "Asks", execute: (_, ctx) => ctx.interrupt("Well?") });
    const agent = new Agent({
      model: scriptedModel([call("ask"), '{"stars": "many"}', '{"stars": 4}']),
      tools: [ask],
    });
    const { thread, interrupts } = await agent.run("Rate it", { output });
    expect((await agent.resume(thread, { [interrupts[0].id]: true })).output).toEqual({ stars: 4 });
  });

  test("is checked when a key finds an earlier turn", async () => {
    const agent = new Agent({ model: scriptedModel(['{"stars": 4}']) });
    await agent.run("Rate it", { thread: "t", key: "k" });
    expect((await agent.run("Rate it", { thread: "t", key: "k", output })).output).toEqual({ stars: 4 });
    const wider = output.extend({ why: z4.string() });
    await expect(agent.run("Rate it", { thread: "t", key: "k", output: wider })).rejects.toMatchObject({
      code: "invalid_output",
    });
  });
});

test("an image's bytes arrive whole in any form, or are refused", async () => {
  const bytes = Uint8Array.of(0, 1, 2, 3);
  const sent = async (data) => {
    const model = scriptedModel(["A picture."]);
    await new Agent({ model }).run([{ type: "image", mediaType: "image/png", data }]);
    return model.requests[0].messages[0].parts[0].data;
  };
  expect([await sent(bytes.buffer), await sent(new DataView(bytes.buffer, 1))]).toEqual(["AAECAw==", "AQID"]);
  for (const data of [{}, new Uint8Array()])
    await expect(sent(data)).rejects.toMatchObject({ code: "invalid_argument" });
});
