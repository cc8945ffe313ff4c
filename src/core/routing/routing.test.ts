import { describe, expect, test } from "vitest";
import { wordEmbedder } from "../../embeddings/embeddings.fixture.js";
import { memory } from "../../embeddings/memory.js";
import { openIndex } from "../../embeddings/search/search-index.js";
import {
  Agent,
  agentTool,
  cached,
  circuitBreaker,
  fallback,
  policy,
  redact,
  route,
  VictorError,
} from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { call, collect, counted } from "../agent/agent.fixture.js";
import { sleep } from "../async.js";
import { newStore } from "../journal/store.fixture.js";

const named = (id, script = () => id, traits = {}) => Object.assign(scriptedModel(script), { id, ...traits });
const remote = (id, script?, traits?) => named(id, script, { local: false, ...traits });
const failure = (code, retryable = false) => new VictorError(code, `It is ${code}.`, { retryable });
const failing = (id, code, retryable?) => named(id, () => Promise.reject(failure(code, retryable)));
const ask = async (model, options = {}) =>
  (await new Agent({ model, maxRetries: 0 }).run("Hi", options)).text;

describe("fallback", () => {
  test("withdraws what a failed model streamed, and bills the one that answered", async () => {
    const breaks = named("first", (_, { onDelta }) => {
      onDelta("content", "Half an ans");
      throw failure("incomplete_reply", true);
    });
    const usage = { inputTokens: 1e6, outputTokens: 0 };
    const second = named("second", [{ text: "Whole", usage }], { price: { input: 2, output: 0 } });
    const events = await collect(new Agent({ model: fallback([breaks, second]) }).stream("Hi"));
    expect(events.filter(({ type }) => /content|retry|usage/.test(type))).toMatchObject([
      { text: "Half an ans", attempt: 1 },
      { type: "retry", attempt: 1 },
      { text: "Whole", attempt: 2 },
      { model: "scripted:second", usage: { cost: 2 } },
    ]);
  });

  test("goes on by the kind of error", async () => {
    expect(await ask(fallback([failing("a", "missing_key"), named("empty", [""]), named("c")]))).toBe("c");
    await expect(ask(fallback([failing("a", "content_filtered"), named("b")]))).rejects.toMatchObject({
      code: "content_filtered",
    });
    await expect(
      ask(fallback([failing("a", "timeout"), named("b")], { on: ["rate_limited"] })),
    ).rejects.toMatchObject({ code: "timeout" });
  });

  test("names every failure when none answers", async () => {
    const model = fallback([failing("a", "unauthorized"), failing("b", "rate_limited", true)]);
    await expect(ask(model)).rejects.toMatchObject({
      code: "rate_limited",
      message: expect.stringMatching(/unauthorized.*rate_limited/s),
    });
  });
});

test("a circuit opens, lets one request try after its rest, and closes", async () => {
  const down = failure("server_unreachable", true);
  const inner = named("a", [failure("context_overflow"), down, down, () => sleep(20).then(() => "up"), "up"]);
  const model = circuitBreaker(inner, { failures: 2, restMs: 500 });
  const outcome = () => ask(model).catch(({ code }) => code);
  const before = [await outcome(), await outcome(), await outcome(), await outcome()];
  expect(before).toEqual(["context_overflow", "server_unreachable", "server_unreachable", "circuit_open"]);
  await sleep(520);
  expect(await Promise.all([outcome(), outcome()])).toEqual(["up", "circuit_open"]);
  expect(await outcome()).toBe("up");
});

describe("route", () => {
  const cheap = { price: { input: 1, output: 1 } };

  test("learns which is fastest, and a thread stays where its cache is", async () => {
    const agent = new Agent({
      model: route([named("slow", () => sleep(300).then(() => "slow")), named("quick")], {
        profile: "fastest",
      }),
    });
    const answers = [];
    for (const thread of ["a", "b", "c", "a"]) answers.push((await agent.run("Hi", { thread })).text);
    expect(answers).toEqual(["slow", "quick", "quick", "slow"]);
  });

  test("goes by price, and by place", async () => {
    const models = [
      remote("unpriced"),
      remote("dear", undefined, { price: { input: 9, output: 9 } }),
      remote("cheap", undefined, cheap),
    ];
    expect(await ask(route(models, { profile: "cheapest" }))).toBe("cheap");
    expect(await ask(route([...models, named("home")], { profile: "local-first" }))).toBe("home");
  });

  test("passes over a model that has just failed", async () => {
    const down = failing("home", "server_unreachable", true);
    const model = route([down, remote("cloud")], { profile: "local-first" });
    expect([await ask(model), await ask(model), down.requests.length]).toEqual(["cloud", "cloud", 1]);
  });
});

describe("cached", () => {
  async function setUp(options = {}, script?) {
    const inner = named("m", script ?? (() => `Answer ${inner.requests.length}`));
    const [model, store] = [cached(inner, options), await newStore()];
    const say = async (text, run = {}, agent = {}) =>
      (await new Agent({ model, store, ...agent }).run(text, run)).text;
    return { inner, say };
  }

  test("keeps answers apart by tenant, system prompt, tools and history", async () => {
    const { say } = await setUp();
    expect([await say("Hi", { thread: "t" }), await say("Hi")]).toEqual(["Answer 1", "Answer 1"]);
    expect(await say("Hi", { metadata: { user: "b" } })).toBe("Answer 2");
    expect(await say("Hi", {}, { system: "Other" })).toBe("Answer 3");
    expect(await say("Hi", {}, { tools: [counted({ name: "t" })] })).toBe("Answer 4");
    expect(await say("Hi", { thread: "t" })).toBe("Answer 5");
  });

  test("keeps no answer that was redacted or sent back", async () => {
    const { say } = await setUp();
    expect(await say("Secret", {}, { use: [policy([redact("1")])] })).toBe("Answer [REDACTED]");
    expect(await say("Secret")).toBe("Answer 2");
    await say("Hi", {}, { use: [{ evaluate: () => "Wrong" }], maxSteps: 1 });
    expect(await say("Hi")).toBe("Answer 4");
  });

  test("never holds a turn that used a tool", async () => {
    const { say, inner } = await setUp({}, ({ messages }) => (messages.length > 1 ? "Paid" : call("pay")));
    const agent = {
      tools: [counted({ name: "pay" })],
      use: [{ evaluate: ({ messages }) => (messages.length === 3 ? "Go on" : undefined) }],
    };
    for (const _ of "ab") await say("Pay", {}, agent);
    expect([agent.tools[0].runs, inner.requests.length]).toEqual([2, 4]);
  });

  test("finds a question that means the same, for the same tenant and until it expires", async () => {
    const index = await openIndex({ embedder: wordEmbedder() });
    const { say } = await setUp({ index, ttlMs: 1500, tenant: ({ team }) => team });
    const as = (team, user) => ({ metadata: { team, user } });
    await say("When do you open?", as("a", 1));
    expect(await say("when do you OPEN", as("a", 2))).toBe("Answer 1");
    expect(await say("when do you OPEN", as("b", 2))).toBe("Answer 2");
    expect(await say("When do you close?", as("a", 1))).toBe("Answer 3");
    await sleep(1600);
    expect(await say("When do you open?", as("a", 1))).toBe("Answer 4");
    await expect(say("Hi", as(undefined, 1))).rejects.toThrow("tenant must be text");
  });
});

describe("local-only data", () => {
  test("from a tool keeps the thread, its children and its forks off remote models, fallback or not", async () => {
    const cloud = remote("cloud", [call("records")]);
    const home = named("home", [call("helper", { task: "Sum up" }), "Done", failure("server_unreachable")]);
    const tools = [
      counted({ name: "records", localOnly: true }),
      agentTool(new Agent({ model: cloud }), { name: "helper", description: "" }),
    ];
    const store = await newStore();
    const restarted = () => new Agent({ model: fallback([cloud, home]), tools, store });
    expect((await restarted().run("Look", { thread: "t" })).text).toBe("Done");
    expect(home.requests[1].messages.at(-1).parts[0].text).toMatch(/local-only/);

    const thread = await restarted().fork("t");
    await expect(restarted().run("More", { thread })).rejects.toMatchObject({ code: "server_unreachable" });
    expect(cloud.requests).toHaveLength(1);
  });

  test("as input is refused by a remote model, also behind each wrapper", async () => {
    const cloud = remote("cloud");
    for (const model of [cloud, fallback([cloud]), route([cloud]), cached(cloud), circuitBreaker(cloud)]) {
      await expect(ask(model, { localOnly: true })).rejects.toMatchObject({ code: "local_only" });
    }
    expect(cloud.requests).toEqual([]);
  });

  test.each([true, false])(
    "is not remembered for other threads, and reaches no remote embedder (local: %s)",
    async (local) => {
      const embedder = { ...wordEmbedder(), local };
      const index = await openIndex({ embedder });
      await new Agent({
        model: cached(named("home"), { index }),
        use: [memory({ index, scope: "user" })],
      }).run("Secret", { localOnly: true });
      expect([index.size, embedder.texts]).toEqual([0, local ? ["Secret"] : []]);
    },
  );
});
