import { afterEach, describe, expect, test, vi } from "vitest";
import { gate } from "../../../core/agent/agent.fixture.js";
import { renameThread, titleOf } from "../../../core/agent/stored/details.js";
import {
  Agent,
  ALLOW,
  ASK,
  eraseOwner,
  exportThread,
  importThread,
  memoryStore,
  policy,
  START,
  StateGraph,
  tool,
} from "../../../index.js";
import { scriptedModel } from "../../../testing/index.js";
import { devices, handOver, isHeldElsewhere, sync } from "../index.js";
import { agentOn, approve, dumpOf, inputsIn, newHub, say, threadsIn } from "../sync.fixture.js";

afterEach(() => vi.useRealTimers());

const ways = {
  directly: () => ({ meet: (a, b) => sync(a, b) }),
  "through a hub": (hub = newHub()) => ({ hub, meet: (a, b) => hub.syncAll(a, b) }),
};

describe.each(Object.keys(ways))("threads that sync %s", (way) => {
  function pair() {
    const { hub, meet } = ways[way]();
    const [a, b] = [memoryStore(), memoryStore()];
    return { a, b, hub, meet: () => meet(a, b) };
  }

  test("are extended on the side that is behind, with their times, titles and owner", async () => {
    const { a, b, meet } = pair();
    await say(a, "t", "one", { owner: "ana" });
    await meet();
    await say(b, "t", "two");
    await renameThread(a, "t", "Plans");
    await meet();
    expect(await inputsIn(a)).toEqual({ t: ["one", "two"] });
    expect(await threadsIn(b)).toEqual(await threadsIn(a));
    expect(await titleOf(b, "t")).toBe("Plans");
    expect((await a.list())[0].updatedAt).toBe((await a.read("t")).at(-1).at);
    expect(await eraseOwner(b, "ana")).toEqual({ threads: ["t"] });
  });

  test("become a thread and its branch if both grew, and both can go on", async () => {
    const { a, b, meet } = pair();
    await say(a, "t", "one");
    await meet();
    await Promise.all([say(a, "t", "from a"), say(b, "t", "from b")]);
    await meet();
    const inputs = await inputsIn(a);
    const branch = Object.keys(inputs).find((id) => id !== "t");
    expect(branch).toMatch(/^t~\d+-[\w-]{8}$/);
    expect(Object.values(inputs).sort()).toEqual([
      ["one", "from a"],
      ["one", "from b"],
    ]);

    await Promise.all([say(a, branch, "on the branch"), say(b, "t", "on the thread")]);
    await meet();
    expect(await inputsIn(a)).toEqual({
      t: [...inputs.t, "on the thread"],
      [branch]: [...inputs[branch], "on the branch"],
    });
    await b.delete(branch);
    await meet();
    expect(Object.keys(await inputsIn(a))).toEqual(["t"]);
  });

  test("find where they parted, however far back that is", async () => {
    const { a, b, meet } = pair();
    await say(a, "t", "one");
    await meet();
    for (let turn = 0; turn < 25; turn++)
      await Promise.all([say(a, "t", `a${turn}`), say(b, "t", `b${turn}`)]);
    await meet();
    expect(Object.values(await inputsIn(b)).map((own) => own.length)).toEqual([26, 26]);
    expect(await threadsIn(a)).toEqual(await threadsIn(b));
  });

  test("are deleted everywhere, and leave no text or title", async () => {
    const { a, b, hub, meet } = pair();
    await say(a, "t", "my secret");
    await renameThread(a, "t", "secret title");
    await meet();
    await b.delete("t");
    expect(await dumpOf(b)).not.toContain("secret");
    await meet();
    for (const store of [a, b, hub?.store ?? a]) expect(await dumpOf(store)).not.toContain("secret");
  });

  test("survive as a branch if they grew while another device deleted them", async () => {
    const { a, b, meet } = pair();
    await say(a, "t", "one");
    await meet();
    await a.delete("t");
    await say(b, "t", "two");
    await meet();
    expect(Object.entries(await inputsIn(a))).toEqual([[expect.stringMatching(/^t~/), ["one", "two"]]]);
    expect(await threadsIn(b)).toEqual(await threadsIn(a));
  });

  test("keep their id when it is used again after a deletion, or imported again", async () => {
    const { a, b, meet } = pair();
    await say(a, "t", "old");
    await say(a, "u", "back");
    const exported = await exportThread(a, "u");
    await meet();
    for (const thread of ["t", "u"]) await a.delete(thread);
    await say(a, "t", "new");
    await meet();
    await importThread(b, exported);
    await meet();
    expect(await inputsIn(a)).toEqual({ t: ["new"], u: ["back"] });
    expect(await inputsIn(b)).toEqual({ t: ["new"], u: ["back"] });
  });

  test("belong to their writer while they are paused, until it hands them over", async () => {
    const { a, b, meet } = pair();
    const paid = [];
    await say(a, "t", "pay rent");
    await meet();
    const refusal = { code: "held_elsewhere" };
    await expect(approve(b, "t", paid)).rejects.toMatchObject(refusal);
    await expect(say(b, "t", "other", { ifPaused: "decline" })).rejects.toMatchObject(refusal);
    await expect(agentOn(b).signal("t", "paid", 1)).rejects.toMatchObject(refusal);
    const [own, other] = [true, false].map(
      async (wanted) => (await devices(b)).find(({ isThis }) => isThis === wanted).id,
    );
    await expect(handOver(b, "t", await own)).rejects.toMatchObject(refusal);
    expect([await isHeldElsewhere(a, "t"), await isHeldElsewhere(b, "t")]).toEqual([false, true]);

    await handOver(a, "t", await own);
    await expect(approve(a, "t", paid)).rejects.toMatchObject(refusal);
    await meet();
    await handOver(b, "t", await other);
    await meet();
    await expect(approve(b, "t", paid)).rejects.toMatchObject(refusal);
    expect(await approve(a, "t", paid)).toMatchObject({ status: "done" });
    expect(paid).toEqual(["pay rent"]);
  });

  test("can be taken over, and then belong to the device that took them", async () => {
    const { a, b, meet } = pair();
    const paid = [];
    await say(a, "t", "pay rent");
    await meet();
    await approve(b, "t", paid, { takeover: true });
    await meet();
    expect([paid, await threadsIn(a)]).toEqual([["pay rent"], await threadsIn(b)]);
  });

  test("have one holder if both devices began with the same paused thread", async () => {
    const { a, b, meet } = pair();
    await say(a, "t", "pay rent");
    await importThread(b, await exportThread(a, "t"));
    await meet();
    expect([await isHeldElsewhere(a, "t"), await isHeldElsewhere(b, "t")].sort()).toEqual([false, true]);
  });

  test("are woken only by their holder, also after a hand-over", async () => {
    const { a, b, meet } = pair();
    const graphOn = (store) =>
      new StateGraph()
        .addNode("nap", async (_, ctx) => void (await ctx.sleep(60_000)))
        .addEdge(START, "nap")
        .compile({ store });
    for (const thread of ["stays", "moves"]) await graphOn(a).invoke({}, { thread });
    await meet();
    await handOver(a, "moves", (await devices(b)).find(({ isThis }) => isThis).id);
    await meet();
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61_000 });
    expect([await graphOn(a).wake(), await graphOn(b).wake()]).toMatchObject([
      [{ thread: "stays" }],
      [{ thread: "moves" }],
    ]);
  });

  test.each([
    ["on one device", false],
    ["on both", true],
  ])("run a scheduled turn once, where it was asked for, after more turns %s", async (_, isBranched) => {
    const { a, b, meet } = pair();
    const asks = {
      perceive: ({ messages, schedule }) => (messages.length > 1 ? undefined : schedule(60_000, "remind")),
    };
    await agentOn(a, [], { use: [asks] }).run("one", { thread: "t" });
    await meet();
    for (const store of isBranched ? [a, b] : [b]) await say(store, "t", "two");
    if (isBranched) await meet();
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61_000 });
    expect([(await agentOn(a).wake()).length, (await agentOn(b).wake()).length]).toEqual([1, 0]);
    await meet();
    expect([await agentOn(a).wake(), await agentOn(b).wake()]).toEqual([[], []]);
    expect(
      Object.values(await inputsIn(b))
        .flat()
        .filter((text) => text === "remind"),
    ).toHaveLength(1);
  });

  test("run a turn that came due while another device had them, once that is over", async () => {
    const { a, b, meet } = pair();
    await agentOn(a, [], { use: [{ perceive: ({ schedule }) => schedule(60_000, "remind") }] }).run("one", {
      thread: "t",
    });
    await meet();
    await say(b, "t", "pay rent");
    await meet();
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61_000 });
    expect(await agentOn(a).wake()).toEqual([]);
    await approve(b, "t", []);
    await meet();
    expect([(await agentOn(a).wake()).length, (await agentOn(b).wake()).length]).toEqual([1, 0]);
  });

  test("pass to a device that takes them over with no answer", async () => {
    const { a, b, meet } = pair();
    await say(a, "t", "pay rent");
    await meet();
    expect(await agentOn(b).resume("t", undefined, { takeover: true })).toMatchObject({ status: "paused" });
    await meet();
    expect([await isHeldElsewhere(a, "t"), await isHeldElsewhere(b, "t")]).toEqual([true, false]);
  });

  test("bring the input that waits for consent, and lose it everywhere once it is declined", async () => {
    const { a, b, hub, meet } = pair();
    const asks = policy([{ name: "cards", request: ({ text }) => (text.includes("4111") ? ASK : ALLOW) }]);
    const on = (store) => agentOn(store, [], { use: [asks] });
    const { interrupts } = await on(a).run("card 4111", { thread: "t" });
    await meet();
    expect(await dumpOf(b)).toContain("card 4111");
    await on(a).resume("t", { [interrupts[0].id]: { approved: false } });
    await meet();
    for (const store of [a, b, hub?.store ?? a]) expect(await dumpOf(store)).not.toContain("card 4111");
  });

  test("are noticed when the clock stands still", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { a, b, meet } = pair();
    for (const text of ["one", "two"]) {
      await say(a, "t", text);
      await meet();
    }
    expect(await inputsIn(b)).toEqual({ t: ["one", "two"] });
    // Its last entry is now the same as before, to the millisecond.
    await a.delete("t");
    for (const text of ["new", "two"]) await say(a, "t", text);
    await meet();
    expect(await inputsIn(b)).toEqual({ t: ["new", "two"] });
  });
});

test("a result counts what moved, and names the branch", async () => {
  const [a, b] = [memoryStore(), memoryStore()];
  const nothing = { sent: 0, received: 0, branched: [], keptTwice: [], waiting: [], withheld: [] };
  expect(await sync(a, b)).toEqual(nothing);
  await Promise.all([say(a, "t", "a"), say(a, "u", "a"), say(b, "v", "b")]);
  expect(await sync(a, b)).toEqual({ ...nothing, sent: 2, received: 1 });
  await Promise.all([say(a, "t", "again"), say(b, "t", "too")]);
  const { branched } = await sync(a, b);
  expect(branched).toEqual([{ thread: "t", branch: (await b.list({ prefix: "t~" }))[0].thread }]);
  expect(await sync(b, a)).toEqual(nothing);
});

test("a thread that is running here is left alone, and taken up by a later sync", async () => {
  const [a, b, hub, started, mayEnd] = [memoryStore(), memoryStore(), newHub(), gate(), gate()];
  await say(a, "t", "one");
  await hub.syncAll(a, b);
  await b.delete("t");
  await hub.sync(b);
  const slow = tool({
    name: "slow",
    description: "Waits",
    execute: () => Promise.resolve(started.open()).then(() => mayEnd),
  });
  const run = new Agent({
    store: a,
    tools: [slow],
    model: scriptedModel([{ calls: [{ name: "slow" }] }, "Done"]),
  }).run("two", { thread: "t" });
  await started;
  expect(await hub.sync(a)).toMatchObject({ waiting: ["t"] });
  mayEnd.open("ok");
  expect(await run).toMatchObject({ status: "done" });
  expect(await hub.sync(a)).toMatchObject({ waiting: [], sent: 1 });
  await hub.sync(b);
  expect(Object.values(await inputsIn(b))).toEqual([["one", "two"]]);
});

test("a hand-over names a device that is known, and a thread that exists", async () => {
  const [a, b] = [memoryStore(), memoryStore()];
  await say(a, "t", "pay");
  await expect(handOver(a, "t", "Phone")).rejects.toThrow('knows no device "Phone"');
  await sync(b, a, { device: "Phone" });
  await expect(handOver(a, "none", "phone")).rejects.toMatchObject({ code: "thread_not_found" });
  await sync(a, b, { device: "Phone" });
  await expect(handOver(a, "t", "Phone")).rejects.toThrow("Several devices");
});
