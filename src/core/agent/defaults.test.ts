import { expect, test } from "vitest";
import * as z from "zod";
import { Agent, memoryStore, tool } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { call } from "./agent.fixture.js";

/** Pauses a refund under one schema, and approves it under another. */
async function acrossDeploy(before, after, answer = {}, args = { sum: 5 }) {
  const [ran, store, model] = [[], memoryStore(), scriptedModel([call("refund", args), "Done."])];
  const agentWith = (fields) => {
    const input = z.object({ sum: z.number(), ...fields });
    const refund = tool({
      name: "refund",
      description: "Refunds",
      input,
      needsApproval: true,
      execute: (given) => ran.push(given),
    });
    return new Agent({ model, store, tools: [refund] });
  };
  const approve = (agent, { id }, more) => agent.resume("t", { [id]: { approved: true, ...more } });
  const [asked] = (await agentWith(before).run("Refund", { thread: "t" })).interrupts;
  const [again] = (await approve(agentWith(after), asked, answer)).interrupts;
  const ranAtOnce = [...ran];
  if (again) await approve(agentWith(after), again);
  return { shown: asked.value.args, ranAtOnce, again: again?.value.args, ran };
}

const currency = (code, codes = ["USD", "JPY"]) => ({ currency: z.enum(codes).default(code) });

test("defaults are shown, and a call runs with those even if a deploy has changed them", async () => {
  const { shown, ranAtOnce } = await acrossDeploy(currency("USD"), currency("JPY"));
  expect([shown, ranAtOnce]).toEqual([{ sum: 5, currency: "USD" }, [shown]]);
});

test.each([
  ["a new default", {}, currency("JPY"), {}],
  ["a shown default that is no longer valid", currency("USD"), currency("JPY", ["JPY"]), {}],
  ["edited arguments that meet a changed default", currency("USD"), currency("JPY"), { args: { sum: 5 } }],
])("%s is asked about again", async (_, before, after, answer) => {
  const values = { sum: 5, currency: "JPY" };
  expect(await acrossDeploy(before, after, answer)).toMatchObject({
    ranAtOnce: [],
    again: values,
    ran: [values],
  });
});

test("edited arguments keep a default that was shown", async () => {
  const { ranAtOnce } = await acrossDeploy(currency("USD"), currency("USD"), { args: { sum: 3 } });
  expect(ranAtOnce).toEqual([{ sum: 3, currency: "USD" }]);
});

test("a generated default, deep in a list, runs as it was shown", async () => {
  const fields = { lines: z.array(z.object({ id: z.string().default(() => crypto.randomUUID()) })) };
  const { shown, ranAtOnce } = await acrossDeploy(
    fields,
    fields,
    {},
    { sum: 5, lines: [{}, { id: "given" }] },
  );
  expect([shown.lines, ranAtOnce]).toEqual([[{ id: expect.stringMatching(/-/) }, { id: "given" }], [shown]]);
});

test("what a transform computes is not taken for a default", async () => {
  const fields = {
    to: z.object({}).transform(() => ({ nonce: Math.random() })),
    note: z.string().transform((text) => text.length),
  };
  const args = { sum: 5, to: {}, note: "abc" };
  expect(await acrossDeploy(fields, fields, {}, args)).toMatchObject({
    shown: args,
    ranAtOnce: [{ note: 3 }],
  });
});
