import { describe, expect, test } from "vitest";
import { Agent, agentTool, budget, costTrace, fallback, VictorError } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { call, counted } from "../agent/agent.fixture.js";
import { sleep } from "../async.js";
import { dying, newStore } from "../journal/store.fixture.js";
import { seeded } from "../random.fixture.js";

const PRICE = { input: 1000, output: 2000 };

/** A model that keeps to its limit on output, and adds up what it would bill. `line` gives what it says. */
function billing(line = () => ({ text: "Done" }), { wants = () => 50, price = PRICE, id = "paid" } = {}) {
  const model = scriptedModel(async (request, given) => {
    const usage = {
      inputTokens: 10 * request.messages.length,
      outputTokens: Math.min(wants(), request.maxOutputTokens ?? Infinity),
    };
    model.tokens += usage.inputTokens + usage.outputTokens;
    model.cost += (usage.inputTokens * price.input + usage.outputTokens * price.output) / 1e6;
    return { ...(await line(request, given)), usage };
  });
  return Object.assign(model, { id, price, tokens: 0, cost: 0 });
}

const busy = () => {
  let step = 0;
  return () => call("work", { step: step++ });
};
const work = counted({ name: "work" });

describe("a run's budget", () => {
  test.each([
    ["tokens", 2000],
    ["cost", 2],
  ])("in %s stops it below the limit", async (measure, limit) => {
    const model = billing(busy());
    const result = await new Agent({ model, tools: [work], use: [budget({ [measure]: limit })] }).run("Go");
    expect(result).toMatchObject({ status: "stopped", reason: "budget" });
    expect(model[measure]).toBeLessThanOrEqual(limit);
    expect(model[measure]).toBeGreaterThan(limit * 0.7);
  });

  test("covers its children and resumes, and the next turn has a new one", async () => {
    const model = billing(({ tools, messages }) =>
      tools.length && messages.length < 9 ? call("helper", { task: `${messages.length}` }) : { text: "Done" },
    );
    const [store, helper] = [
      await newStore(),
      agentTool(new Agent({ model }), { name: "helper", description: "" }),
    ];
    const restarted = () => new Agent({ model, store, tools: [helper], use: [budget({ calls: 3 })] });
    expect((await restarted().run("Go", { thread: "t" })).reason).toBe("budget");
    expect((await restarted().resume("t")).reason).toBe("budget");
    expect(model.requests).toHaveLength(3);
    await restarted().run("Again", { thread: "t" });
    expect(model.requests).toHaveLength(6);
  });

  test("can ask, and a yes allows as much again", async () => {
    const model = billing(busy());
    const agent = new Agent({
      model,
      store: await newStore(),
      tools: [work],
      use: [budget({ calls: 2, atLimit: "ask" })],
    });
    const [first] = (await agent.run("Go", { thread: "t" })).interrupts;
    expect(first.value).toMatchObject({ budget: "calls", limits: { calls: 2 }, spent: { calls: 2 } });
    const [second] = (await agent.resume("t", { [first.id]: true })).interrupts;
    expect((await agent.resume("t", { [second.id]: false })).reason).toBe("budget");
    expect(model.requests).toHaveLength(4);
  });

  test("can drop to a cheaper model, and the trace says who answered at what cost", async () => {
    const free = Object.assign(scriptedModel(["Cheaply"]), { id: "free", cache: "kv" });
    const agent = new Agent({
      model: billing(busy()),
      tools: [work],
      use: [budget({ cost: 1.2, atLimit: free })],
    });
    expect(await agent.run("Go", { thread: "t" })).toMatchObject({ status: "done", text: "Cheaply" });

    const [{ usage, calls }] = await costTrace(agent.store, "t");
    expect(calls[0]).toEqual({
      model: "scripted:paid",
      path: "",
      usage: { inputTokens: 10, outputTokens: 50, cost: 0.11 },
      firstTokenMs: expect.any(Number),
      durationMs: expect.any(Number),
    });
    expect(calls.at(-1).model).toBe("scripted:free");
    expect(usage.cost).toBeLessThanOrEqual(1.2);
  });

  test("of time cuts a call off, and counts tools", async () => {
    const hanging = billing((_, { signal }) => sleep(60_000, signal));
    expect((await new Agent({ model: hanging, use: [budget({ ms: 30 })] }).run("Go")).reason).toBe("budget");
    const slow = counted({ name: "work", execute: () => sleep(1100) });
    await new Agent({ model: billing(busy()), tools: [slow], use: [budget({ ms: 1000 })] }).run("Go");
    expect(slow.runs).toBe(1);
  });

  test("of money refuses a model with no price, also behind a wrapper", async () => {
    const unpriced = scriptedModel([]);
    for (const model of [unpriced, fallback([billing(), unpriced])]) {
      await expect(new Agent({ model, use: [budget({ cost: 1 })] }).run("Go")).rejects.toMatchObject({
        code: "price_unknown",
      });
    }
  });
});

describe("a key's budget", () => {
  const byUser = (options) => budget({ key: ({ metadata }) => metadata?.user, ...options });

  test("is shared by its threads, apart from other keys, and must have a key", async () => {
    const agent = new Agent({
      model: billing(),
      store: await newStore(),
      use: [byUser({ calls: 1, per: "day" })],
    });
    const statuses = [];
    for (const user of "aab") statuses.push((await agent.run("Go", { metadata: { user } })).status);
    expect(statuses).toEqual(["done", "stopped", "done"]);
    await expect(agent.run("Go")).rejects.toThrow("key must be text");
  });

  test("starts anew in the next period", async () => {
    const store = await newStore();
    const agent = new Agent({ model: billing(), store, use: [budget({ key: "k", per: "day", calls: 1 })] });
    await agent.run("Go");
    const [[key, account]] = await store.records.list("victor.budget");
    await store.records.write("victor.budget", [[key, { ...account, period: "2020-01-01" }]]);
    expect((await agent.run("Go")).status).toBe("done");
  });

  test("gets back what a refused request held, but not what a broken stream did", async () => {
    const store = await newStore();
    const limit = budget({ key: "k", tokens: 100_000, maxOutputTokens: 1000 });
    const failing = (code) =>
      new Agent({ model: scriptedModel([new VictorError(code, "No")]), store, use: [limit] })
        .run("Go")
        .catch(() => {});
    await failing("rate_limited");
    expect(await limit.accountOf(store, "k")).toMatchObject({
      spent: { tokens: 0, calls: 1 },
      held: { tokens: 0 },
    });
    await failing("incomplete_reply");
    expect((await limit.accountOf(store, "k")).spent.tokens).toBeGreaterThan(1000);
  });

  test("is never exceeded by runs at once, some of which crash and are resumed", async () => {
    const [store, random] = [await newStore(), seeded(4)];
    const model = billing(() => sleep(random.below(5)).then(() => ({ text: "Done" })), {
      wants: () => 20 + random.below(400),
    });
    const limit = budget({ key: "all", cost: 4, maxOutputTokens: 200, staleMs: 300 });
    const runs = Array.from({ length: 20 }, async (_, index) => {
      const thread = `t${index}`;
      const crashing = index % 4 ? store : dying(store, 2, "before");
      const result = await new Agent({ model, store: crashing, use: [limit] })
        .run("Go", { thread })
        .catch(() => undefined);
      return (
        result ?? new Agent({ model, store, use: [limit] }).resume(thread, undefined, { takeover: true })
      );
    });
    expect(new Set((await Promise.all(runs)).map(({ reason }) => reason))).toEqual(
      new Set([undefined, "budget"]),
    );
    expect(model.cost).toBeLessThanOrEqual(4);
    expect(model.cost).toBeGreaterThan(3);
  });
});

test.each([
  [{}],
  [{ cost: -1 }],
  [{ tokens: "5" }],
  [{ calls: 1, per: "day" }],
  [{ calls: 1, atLimit: "wait" }],
])("budget(%j) is refused", (options) => {
  expect(() => budget(options)).toThrow(expect.objectContaining({ code: "invalid_argument" }));
});

test("what an account of format 1 held for a call that crashed counts as spent", async () => {
  const [store, limit] = [await newStore(), budget({ key: "k", calls: 3 })];
  const calls = (count) => ({ tokens: 0, cost: 0, calls: count, ms: 0 });
  const account = { spent: calls(1), held: calls(1), heldAt: 1, grants: 0 };
  await store.records.write("victor.budget", [['[null,null,"k"]', account]]);
  const agent = new Agent({ model: scriptedModel(() => "Hi"), store, use: [limit] });
  expect([(await agent.run("One")).status, (await agent.run("Two")).status]).toEqual(["done", "stopped"]);
});
