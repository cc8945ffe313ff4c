import { expect, test } from "vitest";
import { z } from "zod";
import { describeSchema } from "../../../core/agent/schema.js";
import { adaptSchema, GRAMMAR, OLLAMA_TOOLS } from "./adapt-schema.js";

const adapted = (shape, dialect) => adaptSchema(describeSchema(z.object(shape), "test"), dialect).properties;

test("Ollama is told in words what it would drop", () => {
  const shape = {
    days: z.int().min(1).default(3).describe("How many"),
    pattern: z.literal("x"),
    either: z.discriminatedUnion("k", [z.object({ k: z.literal("a") })]),
  };
  expect(adapted(shape, OLLAMA_TOOLS)).toEqual({
    days: { type: "integer", description: "How many (default 3, minimum 1)" },
    pattern: { type: "string", enum: ["x"] },
    either: {
      anyOf: [{ type: "object", properties: { k: { type: "string", enum: ["a"] } }, required: ["k"] }],
    },
  });
});

test("references are written out, and one to itself ends", () => {
  const Node = z.object({
    get next() {
      return Node.optional();
    },
  });
  expect(adapted({ first: Node }, OLLAMA_TOOLS).first).toEqual({ type: "object", properties: { next: {} } });
});

test("references that double at each level do not grow without bound", () => {
  const level = (next) => ({
    properties: { a: { $ref: `#/$defs/${next}` }, b: { $ref: `#/$defs/${next}` } },
  });
  const $defs = Object.fromEntries(Array.from({ length: 60 }, (_, index) => [index, level(index + 1)]));
  expect(JSON.stringify(adaptSchema({ ...level(0), $defs }, OLLAMA_TOOLS)).length).toBeLessThan(20_000);
});

test("a grammar is spared patterns and long repetitions", () => {
  const shape = { mail: z.email(), code: z.string().regex(/\d+/), text: z.string().min(2).max(9000) };
  expect(adapted(shape, GRAMMAR)).toEqual({
    mail: { type: "string", format: "email" },
    code: { type: "string", description: "(pattern \\d+)" },
    text: { type: "string", minLength: 2, description: "(maxLength 9000)" },
  });
});
