import { expect, test } from "vitest";
import { z } from "zod";
import { scriptedModel } from "../../testing/index.js";
import { Agent } from "./agent.js";
import { validate } from "./schema.js";

const filter = z.object({ customerId: z.string().optional() });
const day = z.object({ day: z.coerce.date() });

test.each([
  [filter, { customer_id: "c7" }, /no field "customer_id". Did you mean "customerId"/],
  [filter, { customer_id: "c7", customerId: "c8" }, /no field "customer_id"/],
  [z.object({ all: z.array(filter) }), { all: [{ user: "c7" }] }, /all.0: There is no field "user"/],
  [day, { day: "2026-02-30" }, /day: Expected a date/],
  [day, { day: "01/02/2026" }, /day: Expected a date/],
])("what a schema would lose goes back to the model (%#)", async (schema, value, problem) => {
  expect((await validate(schema, value)).problem).toMatch(problem);
});

test.each([
  [filter, { customerId: "c7", reason: "Asked" }, { customerId: "c7" }],
  [filter.transform(({ customerId }) => ({ id: customerId })), { customerId: "c7" }, { id: "c7" }],
  [day, { day: "2026-02-28" }, { day: new Date("2026-02-28") }],
  [z.string().transform(() => new Date(0)), "long ago", new Date(0)],
])("what loses nothing passes (%#)", async (schema, value, parsed) => {
  expect(await validate(schema, value)).toEqual({ value: parsed });
});

test.each([
  ["I found none, see [1]", [7]],
  ["- [ ] milk\n- [ ] eggs", [7]],
  ["The ids are: [1]", [1]],
  ["They are [1, 2].", [1, 2]],
])("%j as a list of numbers ends as %j", async (said, output) => {
  const agent = new Agent({ model: scriptedModel([said, "[7]"]) });
  expect((await agent.run("Ids?", { output: z.array(z.number()) })).output).toEqual(output);
});

test("a key with no thread is refused", async () => {
  await expect(new Agent({ model: scriptedModel([]) }).run("Pay", { key: "k" })).rejects.toThrow(
    "Give a `thread` too",
  );
});
