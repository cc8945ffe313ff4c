import { describe, expect, test } from "vitest";
import { Agent, exportThread, importThread, memoryStore } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { sleep } from "../async.js";
import { dying, newStore } from "../journal/store.fixture.js";
import { call, collect, counted, gate, resultsIn } from "./agent.fixture.js";

const transcript = async (agent, thread) =>
  (await agent.state(thread)).messages.map(({ parts }) => parts[0].text ?? parts[0].name);

/** An agent whose first turn is held inside a tool call until `release`. */
async function held(script, definition, runOptions) {
  const [entered, release] = [gate(), gate()];
  const hold = counted({
    name: "hold",
    ...definition,
    execute(_, ctx) {
      entered.open(ctx);
      return hold.runs > 1 ? "again" : release;
    },
  });
  const model = scriptedModel([call("hold"), ...script]);
  const agent = new Agent({ model, store: await newStore(), tools: [hold] });
  const first = agent.run("1", { thread: "t", ...runOptions });
  first.catch(() => {});
  return { agent, model, hold, first, ctx: await entered, release: () => release.open("held") };
}

describe("one writer", () => {
  test("others get busy, also after the lease's first term", async () => {
    const { agent, first, release } = await held(["A"], {}, { leaseMs: 1500 });
    await sleep(1600);
    await expect(agent.run("2", { thread: "t" })).rejects.toMatchObject({ code: "busy", retryable: true });
    expect((await agent.state("t")).status).toBe("running");
    release();
    expect((await first).text).toBe("A");
  });

  test("queued input runs in order, and a caller who gives up adds nothing", async () => {
    const { agent, release } = await held(["A", "B", "C"]);
    const controller = new AbortController();
    const queue = (text, signal) => agent.run(text, { thread: "t", ifBusy: "queue", signal });
    const queued = [queue("2"), queue("never", controller.signal), queue("3")];
    controller.abort();
    expect(await queued[1]).toMatchObject({ status: "stopped", reason: "aborted" });
    release();
    await Promise.all(queued);
    expect(await transcript(agent, "t")).toEqual(["1", "hold", "held", "A", "2", "B", "3", "C"]);
  });

  test("steering joins the running turn, and starts its own when there is none", async () => {
    const { agent, first, release } = await held(["A", "B"]);
    const steered = agent.run("2", { thread: "t", ifBusy: "steer" });
    release();
    expect(await steered).toEqual(await first);
    await agent.run("3", { thread: "t", ifBusy: "steer" });
    expect(await transcript(agent, "t")).toEqual(["1", "hold", "held", "2", "A", "3", "B"]);
  });

  test.each([
    ["a write is not run again", {}, /outcome is unknown/],
    ["a read is run again", { effects: ["read"] }, /^again$/],
    ["an idempotent call is run again", { idempotent: true }, /^again$/],
  ])("after a takeover %s, and the old writer stores nothing", async (_, definition, told) => {
    const { agent, first, release } = await held(["A", "Never"], definition);
    await agent.resume("t", undefined, { takeover: true });
    release();
    await expect(first).rejects.toMatchObject({ code: "lease_lost" });
    expect(await transcript(agent, "t")).toEqual(["1", "hold", expect.stringMatching(told), "A"]);
  });

  test("a writer learns that its thread was deleted, and aborts", async () => {
    const { agent, first, ctx } = await held([], {}, { leaseMs: 150 });
    await agent.store.delete("t");
    await expect(first).rejects.toMatchObject({ code: "lease_lost" });
    expect([ctx.signal.aborted, await agent.store.list()]).toEqual([true, []]);
  });
});

describe("abort", () => {
  test("ends the run even if a tool ignores it, and the next input closes the open call", async () => {
    const controller = new AbortController();
    const { agent, first, release } = await held(["A"], {}, { signal: controller.signal });
    controller.abort();
    expect(await first).toMatchObject({ status: "stopped", reason: "aborted" });
    release();
    await agent.run("2", { thread: "t" });
    expect(await transcript(agent, "t")).toEqual([
      "1",
      "hold",
      expect.stringMatching(/outcome is unknown/),
      "2",
      "A",
    ]);
  });

  test("keeps the result of a call that finished, and starts no other", async () => {
    const controller = new AbortController();
    const pay = counted({ name: "pay", execute: () => controller.abort() });
    const model = scriptedModel([{ calls: [{ name: "pay" }, { name: "pay" }] }, "Paid twice."]);
    const agent = new Agent({ model, tools: [pay] });
    expect((await agent.run("Pay", { thread: "t", signal: controller.signal })).reason).toBe("aborted");
    expect(pay.runs).toBe(1);
    await agent.resume("t");
    expect([pay.runs, resultsIn(model.requests[1])]).toEqual([2, ["Done.", "Done."]]);
  });

  test("leaving a stream aborts the model, stores no half reply, and frees the thread", async () => {
    let signal;
    const stall = (_, modelCall) => {
      signal = modelCall.signal;
      modelCall.onDelta("content", "Half");
      return sleep(60_000, signal);
    };
    const agent = new Agent({ model: scriptedModel([stall, "A"]), store: await newStore() });
    for await (const event of agent.stream("1", { thread: "t" })) if (event.type === "content") break;
    expect(signal.aborted).toBe(true);
    await agent.run("2", { thread: "t" });
    expect(await transcript(agent, "t")).toEqual(["1", "2", "A"]);
  });
});

describe("a stream", () => {
  test("is plain JSON in order, and shows nothing that is not stored", async () => {
    const echo = counted({ name: "echo", execute: (_, ctx) => ctx.emit({ percent: 50 }) });
    const agent = new Agent({
      model: scriptedModel([{ thinking: "Hm", ...call("echo") }, "Hi"]),
      store: await newStore(),
      tools: [echo],
    });
    const events = [];
    for await (const event of agent.stream("Go", { thread: "t" })) {
      events.push(event);
      const stored = (await agent.store.read("t")).map(({ type }) => type);
      if (event.type === "tool_result") expect(stored).toContain("tool.result");
      if (event.type === "stream_end") expect(stored.at(-1)).toBe("run.end");
    }
    expect(events.map(({ type }) => type).filter((type) => type !== "phase")).toEqual(
      "input thinking tool_call_delta reply usage tool_call tool_start custom tool_result content reply usage stream_end".split(
        " ",
      ),
    );
    expect(JSON.parse(JSON.stringify(events))).toStrictEqual(events);
    expect(events.map(({ seq }) => seq)).toEqual([...events.keys()]);
    expect(new Set(events.map(({ runId }) => runId))).toEqual(
      new Set([expect.stringMatching(/^[0-9A-HJKMNP-TV-Z]{26}$/)]),
    );
  });

  test("ends with one error, and then throws", async () => {
    const stream = new Agent({ model: scriptedModel([new Error("boom")]) }).stream("Go");
    let event;
    do event = (await stream.next()).value;
    while (event.type === "input" || event.type === "phase");
    expect(event).toMatchObject({ type: "error", code: "model_failed" });
    await expect(stream.next()).rejects.toMatchObject({ code: "model_failed", cause: { message: "boom" } });
  });
});

describe("a key", () => {
  test("returns the run that it began, also from an earlier turn", async () => {
    const agent = new Agent({ model: scriptedModel(["A", "B"]), store: await newStore() });
    const first = await agent.run("1", { thread: "t", key: "k1" });
    await agent.run("2", { thread: "t", key: "k2" });
    expect(await agent.run("1", { thread: "t", key: "k1" })).toEqual(first);
    expect(await transcript(agent, "t")).toEqual(["1", "A", "2", "B"]);
  });

  test("continues a run that failed", async () => {
    const agent = new Agent({ model: scriptedModel([new Error("down"), "A"]) });
    await expect(agent.run("1", { thread: "t", key: "k" })).rejects.toThrow("down");
    await agent.run("1", { thread: "t", key: "k" });
    expect(await transcript(agent, "t")).toEqual(["1", "A"]);
  });
});

describe("commits", () => {
  const steps = (count) => [...Array.from({ length: count }, (_, n) => call("work", { n })), "Done."];

  test("a 10-step run takes two a step, and two more", async () => {
    const store = dying(await newStore(), Infinity);
    await collect(
      new Agent({ model: scriptedModel(steps(10)), store, tools: [counted({ name: "work" })] }).stream("Go"),
    );
    expect(store.commits).toBe(22);
  });

  test("one whose acknowledgement is lost lands once", async () => {
    const real = await newStore();
    let appends = 0;
    const append = async (...args) => {
      const stored = await real.append(...args);
      if (++appends % 2) throw new Error("connection reset");
      return stored;
    };
    const agent = new Agent({
      model: scriptedModel(steps(1)),
      store: { ...real, append },
      tools: [counted({ name: "work" })],
    });
    await agent.run("Go", { thread: "t" });
    expect(await transcript(agent, "t")).toEqual(["Go", "work", "ok", "Done."]);
  });

  test("a failing store is never a tool's result, even if the tool catches it", async () => {
    const work = counted({ name: "work", execute: (_, ctx) => ctx.step("a", () => 1).catch(() => "caught") });
    const model = scriptedModel(steps(1));
    const agent = new Agent({ model, store: dying(await newStore(), 3, "before"), tools: [work] });
    await expect(agent.run("Go")).rejects.toMatchObject({ code: "crashed" });
    expect(model.requests).toHaveLength(1);
  });
});

describe("export and import", () => {
  async function exported() {
    const agent = (store) =>
      new Agent({
        model: scriptedModel(({ messages }) => (messages.length > 1 ? "Paid." : call("pay"))),
        store,
        tools: [counted({ name: "pay", needsApproval: true })],
      });
    const source = memoryStore();
    const { interrupts } = await agent(source).run("Pay\u2028\ud800\0", { thread: "t" });
    return {
      agent,
      source,
      text: await exportThread(source, "t"),
      answers: { [interrupts[0].id]: { approved: true } },
    };
  }

  test("a paused run finishes on another store, however the file was saved", async () => {
    const { agent, source, text, answers } = await exported();
    const store = await newStore();
    expect(await importThread(store, `\ufeff${text.replaceAll("\n", "\r\n\r\n")}`)).toBe("t");
    expect(await store.read("t")).toEqual(await source.read("t"));
    expect(await store.list()).toMatchObject([{ status: "paused" }]);
    expect((await agent(store).resume("t", answers)).text).toBe("Paid.");
    await expect(importThread(store, text)).rejects.toMatchObject({ code: "thread_exists" });
  });

  test.each([
    ["cut inside a line", (text) => text.slice(0, -20), /line \d+ is not a whole entry/],
    ["cut at a line's end", (text) => text.replace(/.*\n$/, ""), /its header says/],
    ["of a newer format", (text) => text.replace('"version":1', '"version":2'), /Upgrade/],
    ["with an unknown entry", (text) => text.replace("agent.setup", "agent.future"), /agent.future/],
    ["of something else", () => "{}", /header/],
  ])("a file %s is refused", async (_, spoil, message) => {
    const store = memoryStore();
    await expect(importThread(store, spoil((await exported()).text))).rejects.toThrow(message);
    expect(await store.list()).toEqual([]);
  });

  test.each([true, false])("an unknown entry with ignorable: %s", async (ignorable) => {
    const { agent, source, answers } = await exported();
    await source.lease("t", { epoch: "future", ttlMs: 1000 });
    const entries = [{ v: 1, type: "future", scope: "", at: 0, data: {}, ignorable }];
    await source.append("t", {
      epoch: "future",
      position: (await source.read("t")).length,
      entries,
      release: true,
    });
    const outcome = await agent(source)
      .resume("t", answers)
      .then(
        ({ status }) => status,
        ({ code }) => code,
      );
    expect(outcome).toBe(ignorable ? "done" : "unsupported_format");
  });
});

test("with no store, named threads stay and old unnamed ones go", async () => {
  const agent = new Agent({ model: scriptedModel(() => "Hi") });
  await agent.run("Hi", { thread: "named" });
  const { thread: continued } = await agent.run("Hi");
  await agent.run("Again", { thread: continued });
  for (let run = 0; run < 2100; run++) await agent.run("Hi");
  const kept = (await agent.store.list()).map(({ thread }) => thread);
  expect(kept).toHaveLength(2002);
  expect(kept).toEqual(expect.arrayContaining(["named", continued]));
});

test("a thread that the default store has dropped is refused, and one that was named again is kept", async () => {
  const agent = new Agent({ model: scriptedModel(() => "Noted.") });
  const [dropped, kept] = [(await agent.run("One")).thread, (await agent.run("Two")).thread];
  await new Agent({ model: agent.options.model, store: agent.store }).run("More", { thread: kept });
  for (let runs = 0; runs < 2100; runs++) await agent.run("Hello");
  await expect(agent.run("And?", { thread: dropped })).rejects.toMatchObject({ code: "thread_not_found" });
  expect((await agent.state(kept)).turns).toBe(2);
});

test("a queued run that is cancelled while it takes the lease stores nothing, and frees the thread", async () => {
  const [store, controller] = [memoryStore(), new AbortController()];
  const lease = store.lease.bind(store);
  store.lease = (...args) => lease(...args).finally(() => controller.abort());
  const agent = new Agent({ model: scriptedModel(["Hi."]), store });
  const options = { thread: "t", ifBusy: "queue", signal: controller.signal };
  expect(await agent.run("Never mind", options)).toMatchObject({ reason: "aborted" });
  expect(await store.read("t")).toEqual([]);
  expect((await agent.run("Hello", { thread: "t" })).text).toBe("Hi.");
});
