import { expect, test } from "vitest";
import { Agent, append, END, fitContext, memoryStore, START, StateGraph } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { call, counted } from "../agent/agent.fixture.js";
import { roundsOf, seeded } from "../random.fixture.js";

const SNAPSHOT = ["victor.thread:t", "snapshot"];

/** A store that counts what is read from it. With `isBlind`, it never finds a snapshot. */
function watched(isBlind = false) {
  const inner = memoryStore();
  const counting = async (reading) => {
    const value = await reading;
    store.bytes += JSON.stringify(value ?? "").length;
    return value;
  };
  const get = async (...at) =>
    isBlind && at[1] === "snapshot" ? undefined : counting(inner.records.get(...at));
  const store = {
    ...inner,
    bytes: 0,
    read: (...args) => counting(inner.read(...args)),
    records: { ...inner.records, get },
  };
  return store;
}

/** Does what the latest input says. It keeps no state, so it can be made again for each turn. */
function agentOn(store, requests = []) {
  const scripted = scriptedModel((request) => {
    requests.push(request);
    const { role, parts } = request.messages.at(-1);
    const [word] = parts.at(-1).text.split(" ");
    if (role === "user" && word === "fail") throw new Error("Down");
    return role === "user" && ["count", "ask", "secret"].includes(word)
      ? call(word)
      : `Noted ${request.messages.length}`;
  });
  const tools = [
    counted({ name: "count", execute: (_, ctx) => ctx.state("conversation").update("n", (n = 0) => n + 1) }),
    counted({ name: "ask", needsApproval: true, execute: (_, ctx) => ctx.isLocalOnly() }),
    counted({ name: "secret", localOnly: true }),
  ];
  return new Agent({ model: { ...scripted, contextWindow: 1024, local: true }, tools, store, maxRetries: 0 });
}

const outcomeOf = (run) =>
  run.then(
    ({ usage, ...result }) => result,
    ({ code }) => code,
  );

test("an agent does the same from a snapshot as from a full read", async () => {
  for (let seed = 1; seed <= roundsOf(6); seed++) {
    const traces = [];
    for (const store of [watched(), watched(true)]) {
      const { pick, below } = seeded(seed);
      const [trace, asked] = [[], []];
      for (let turn = 0; turn < 70; turn++) {
        const agent = agentOn(store, trace);
        const input = `${pick(["count", "count", "ask", "fail", "hello", below(9) ? "hello" : "secret"])} ${"word ".repeat(below(40))}`;
        const key = below(3) ? undefined : `k${below(15)}`;
        const result = await outcomeOf(
          asked.length && !below(4)
            ? agent.resume("t", { [below(2) ? asked.at(-1) : pick(asked)]: { approved: true } })
            : agent.run(input, { thread: "t", key, ifPaused: "decline" }),
        );
        asked.push(...(result.interrupts ?? []).map(({ id }) => id));
        trace.push(result);
      }
      traces.push([trace, (await agentOn(store).state("t")).messages]);
    }
    expect(traces[0], `seed ${seed}`).toEqual(traces[1]);
  }
});

const graphOn = (store) =>
  new StateGraph({ reducers: { log: append } })
    .addNode("add", async ({ n = 0, stop }, ctx) => ({
      n: n + 1,
      log: stop ? [await ctx.interrupt("Go on?")] : [],
    }))
    .addEdge(START, "add")
    .addEdge("add", END)
    .compile({ store });

test("so does a graph", async () => {
  const traces = [];
  for (const store of [watched(), watched(true)]) {
    const [{ below }, trace] = [seeded(1), []];
    for (let turn = 0; turn < 80; turn++) {
      const { interrupts, ...result } = await graphOn(store).invoke(
        { stop: !below(3) },
        { thread: "t", ifPaused: "decline" },
      );
      trace.push(interrupts, result);
      if (interrupts.length && below(2))
        trace.push(await graphOn(store).resume("t", { [interrupts[0].id]: turn }));
    }
    traces.push([trace, await graphOn(store).state("t"), (await graphOn(store).history("t")).length]);
  }
  expect(traces[0]).toEqual(traces[1]);
});

test.each([
  ["an agent", (store, key) => agentOn(store).run("count to a high number", { thread: "t", key })],
  ["a graph", (store, key) => graphOn(store).invoke({}, { thread: "t", key })],
])("a turn of %s reads no more in an old thread than in a young one", async (_, turn) => {
  const store = watched();
  const bytes = [];
  for (let hundreds = 0; hundreds < 5; hundreds++) {
    store.bytes = 0;
    for (let count = 0; count < 100; count++) await turn(store, `${hundreds} ${count}`);
    bytes.push(store.bytes);
  }
  expect(bytes[4]).toBeLessThan(bytes[1] * 1.2);
});

async function longThread(store, word = "count") {
  for (let turn = 0; turn < 20; turn++) await agentOn(store).run(word, { thread: "t" });
  return store.records.get(...SNAPSHOT);
}

test.each([
  ["missing", () => undefined],
  ["of another version", (snapshot) => ({ ...snapshot, version: 0 })],
  ["damaged", (snapshot) => ({ ...snapshot, text: snapshot.text.replace(/"value":\d+/, '"value":900') })],
  ["no object", () => 7],
  ["of an earlier thread of that name", () => longThread(memoryStore(), "hello")],
])("a snapshot that is %s costs only a full read", async (_, change) => {
  const store = memoryStore();
  await store.records.write(SNAPSHOT[0], [[SNAPSHOT[1], await change(await longThread(store))]]);
  const requests = [];
  await agentOn(store, requests).run("count", { thread: "t" });
  expect(requests.at(-1).messages.at(-1).parts[0].text).toBe("21");
});

test("deleting a thread deletes its snapshot", async () => {
  const store = memoryStore();
  expect(await longThread(store)).toBeDefined();
  await store.delete("t");
  expect(await store.records.list(SNAPSHOT[0])).toEqual([]);
});

test("the default compaction summarises only what middleware lets through, and gives way to fitContext", async () => {
  const hide = {
    model: (request, _, next) => next(JSON.parse(JSON.stringify(request).replaceAll("4417", "****"))),
  };
  for (const [use, isCompacted] of [
    [[hide], true],
    [[hide, fitContext({ window: 100_000 })], false],
  ]) {
    const model = { ...scriptedModel(() => "Fine"), contextWindow: 1024 };
    const chat = new Agent({ model, use }).chat();
    for (let turn = 0; turn < 30; turn++) await chat.send(`My code is 4417. ${"word ".repeat(30)}`);
    expect(JSON.stringify(model.requests).includes("Notes on our conversation")).toBe(isCompacted);
    expect(JSON.stringify(model.requests)).not.toContain("4417");
    expect(await chat.history()).toHaveLength(60);
  }
});
