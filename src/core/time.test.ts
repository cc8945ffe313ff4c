import { afterEach, describe, expect, test, vi } from "vitest";
import { openStore } from "../../targets/node/store.js";
import {
  Agent,
  budget,
  cached,
  circuitBreaker,
  fallback,
  memoryStore,
  START,
  StateGraph,
  VictorError,
} from "../index.js";
import { scriptedModel } from "../testing/index.js";
import { gate } from "./agent/agent.fixture.js";
import { sleep } from "./async.js";

const DAY = 86_400_000;
afterEach(() => vi.useRealTimers());

/** Sets the wall clock, and leaves timers alone. */
function jump(ms) {
  const now = Date.now() + ms;
  vi.useFakeTimers({ toFake: ["Date"], now, shouldAdvanceTime: true, advanceTimeDelta: 5 });
}

/** Says a word every minute, for ever. */
const trickling = {
  provider: "slow",
  id: "1",
  async generate(_, { signal, onDelta }) {
    for (;;) await sleep(60_000, signal).then(() => onDelta("content", "word "));
  },
};

describe("a duration that no timer holds", () => {
  test("ends when it is over, and not before", async () => {
    vi.useFakeTimers();
    let isOver = false;
    void sleep(60 * DAY).then(() => (isOver = true));
    await vi.advanceTimersByTimeAsync(60 * DAY - 1);
    expect(isOver).toBe(false);
    await vi.advanceTimersByTimeAsync(1);
    expect(isOver).toBe(true);
  });

  test("works for a node, a lease, a budget and a model", async () => {
    const long = 100 * DAY;
    const model = scriptedModel(() => sleep(20).then(() => "Done."));
    const use = [budget({ key: "k", ms: long, maxCallMs: long, staleMs: long })];
    const agent = new Agent({ model, use, modelTimeoutMs: long });
    const node = async (_, parent) => ({ text: (await agent.run("Go", { parent })).text });
    const store = memoryStore();
    const updates = vi.spyOn(store.records, "update");
    const graph = new StateGraph()
      .addNode("a", node, { timeoutMs: long })
      .addEdge(START, "a")
      .compile({ store });
    expect((await graph.invoke({}, { leaseMs: long })).state.text).toBe("Done.");
    expect(updates).toHaveBeenCalledTimes(2);
  });
});

describe("a model that trickles for ever", () => {
  test("fails after an hour", async () => {
    vi.useFakeTimers();
    const failure = new Agent({ model: trickling }).run("Go").catch((error) => error);
    await vi.advanceTimersByTimeAsync(3_601_000);
    expect(await failure).toMatchObject({
      code: "timeout",
      message: expect.stringContaining("modelTimeoutMs"),
    });
  });

  test("gives way to its fallback, also if it ignores its signal", async () => {
    const deaf = { ...trickling, generate: () => new Promise(() => {}) };
    const model = fallback([deaf, scriptedModel(["Here."])]);
    expect((await new Agent({ model, modelTimeoutMs: 30 }).run("Go")).text).toBe("Here.");
  });
});

describe("a clock that jumps", () => {
  test.each([DAY, -DAY, 400 * DAY, -400 * DAY])(
    "by %d and back leaves a daily budget in force",
    async (ms) => {
      const limit = budget({ key: "k", per: "day", calls: 3 });
      const agent = new Agent({ model: scriptedModel(() => "Hi"), use: [limit] });
      const statuses = async (count) => {
        const all = [];
        while (all.length < count) all.push((await agent.run("Hi")).status);
        return all;
      };
      jump(DAY / 2 - (Date.now() % DAY));
      await statuses(2);
      jump(ms);
      expect(await statuses(4)).toEqual(["done", "done", "done", "stopped"]);
      jump(-ms);
      expect(await statuses(2)).toEqual(["done", "stopped"]);
    },
  );

  test("back gives no time back to a budget", async () => {
    const limit = budget({ key: "k", ms: DAY });
    const agent = new Agent({ model: scriptedModel(() => jump(-DAY) ?? "Hi"), use: [limit] });
    await agent.run("Hi");
    const { ms } = (await limit.accountOf(agent.store, "k")).spent;
    expect([ms >= 0, ms < DAY / 2]).toEqual([true, true]);
  });

  test("back does not keep a circuit open, or a cached answer alive", async () => {
    const down = new VictorError("server_unreachable", "Down", { retryable: true });
    const breaker = circuitBreaker(scriptedModel([down, "Old", "New"]), { failures: 1, restMs: 10 });
    const agent = new Agent({ model: cached(breaker), maxRetries: 0 });
    await expect(agent.run("Hi")).rejects.toThrow("Down");
    jump(-DAY);
    await sleep(20);
    expect((await agent.run("Hi")).text).toBe("Old");
    jump(-DAY);
    expect((await agent.run("Hi")).text).toBe("New");
  });

  describe.each([
    ["in memory", memoryStore],
    ["on SQLite", () => openStore(":memory:")],
  ])("%s", (_, open) => {
    test.each([DAY, -DAY])("by %d takes no thread from a live run", async (ms) => {
      const [entered, finish] = [gate(), gate()];
      const model = scriptedModel(() => entered.open() ?? finish);
      const agent = new Agent({ model, store: await open() });
      const first = agent.run("One", { thread: "t" });
      await entered;
      jump(ms);
      await expect(agent.run("Two", { thread: "t" })).rejects.toMatchObject({ code: "busy" });
      finish.open("Done.");
      expect((await first).status).toBe("done");
    });

    test("back does not keep a crashed run's thread busy", async () => {
      const store = await open();
      await store.lease("t", { epoch: "dead", ttlMs: 50 });
      jump(-DAY);
      const agent = new Agent({ model: scriptedModel(["Hi"]), store });
      expect((await agent.run("Hi", { thread: "t", ifBusy: "queue" })).status).toBe("done");
    });
  });
});
