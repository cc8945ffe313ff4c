import { afterEach, describe, expect, test, vi } from "vitest";
import { byHeader, cashier } from "../../adapters/http/app.fixture.js";
import { createApp } from "../../adapters/http/index.js";
import { connect } from "../../client.js";
import { Agent, memoryStore, tool } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { call, resultsIn } from "../agent/agent.fixture.js";
import { sleep } from "../async.js";
import { later } from "../journal/clock.fixture.js";
import { clientOf, SOON, saidIn } from "./client.fixture.js";

const opened = [];
afterEach(() => {
  for (const thread of opened.splice(0)) thread.close();
});
async function open(client, id = "t", options = {}) {
  const thread = client.thread(id, options);
  opened.push(thread);
  await thread.load();
  return thread;
}

describe.each([
  ["a server", (agent) => clientOf(createApp({ agent }))],
  ["an agent in the page", (agent) => connect(agent)],
])("against %s", (_, clientFor) => {
  test("two tabs stay in step through an approval, a stop, an edit and a deletion", async () => {
    const { agent, paid } = cashier();
    const client = clientFor(agent);
    const [one, two] = [await open(client), await open(client)];
    const inStep = () => vi.waitFor(() => expect(two.view).toEqual(one.view), SOON);
    expect(one.view.status).toBe("empty");

    const { interrupts } = await one.send("Pay");
    await inStep();
    await expect(two.send("More")).rejects.toMatchObject({ code: "thread_paused" });
    expect(two.view.error.code).toBe("thread_paused");
    await Promise.all([one.answer(interrupts[0].id, true), two.answer(interrupts[0].id, true)]);
    expect([paid.length, saidIn(one.view)]).toEqual([1, ["Pay", "Result: Paid Ada"]]);

    const waiting = one.send("Wait");
    await vi.waitFor(() => expect(saidIn(two.view).at(-1)).toBe("Hm"), SOON);
    await expect(two.send("Now")).rejects.toMatchObject({ code: "busy" });
    await two.stop();
    expect(await waiting).toMatchObject({ status: "stopped", reason: "aborted" });
    expect((await open(client)).view.messages.at(-1)).toMatchObject({
      isStopped: true,
      parts: [{ text: "Hm" }],
    });

    expect(saidIn(await one.edit(0, "Hello"))).toEqual(["Hello", "Message 1"]);
    await inStep();
    await one.rename("  A   greeting ");
    await vi.waitFor(() => expect(two.state.title).toBe("A greeting"), SOON);
    await one.delete();
    expect(one.view.status).toBe("empty");
    await inStep();
  });

  test("a repeated send counts once", async () => {
    const { agent, model } = cashier();
    const client = clientFor(agent);
    const thread = client.thread("t");
    await Promise.all([thread.send("Hi"), thread.send("Hi")]);
    await thread.send("Again", { key: "k" });
    expect(saidIn(await client.thread("t").send("Again", { key: "k" }))).toHaveLength(4);
    expect(model.requests).toHaveLength(2);
  });

  test("a message is not lost if the thread is closed at once", async () => {
    const { agent } = cashier();
    const thread = clientFor(agent).thread("t");
    const sent = thread.send("Hi");
    thread.close();
    await sent;
    await vi.waitFor(async () => expect((await agent.state("t")).text).toBe("Message 1"), SOON);
  });

  test("retry continues a failed turn, and answers a finished one again with its attachment", async () => {
    const model = scriptedModel([new Error("Down."), "A cat.", "A dog."]);
    const thread = clientFor(new Agent({ model, maxRetries: 0 })).thread("t");
    const picture = new File([new Uint8Array([1, 2, 255])], "pet.png", { type: "image/png" });
    expect(await thread.send([picture, "What is it?"])).toMatchObject({
      status: "failed",
      error: { message: /Down/ },
    });
    expect(saidIn(await thread.retry())).toEqual(["What is it?", "A cat."]);
    expect(saidIn(await thread.retry())).toEqual(["What is it?", "A dog."]);
    expect(model.requests[2].messages).toMatchObject([
      { parts: [{ name: "pet.png", data: "AQL/" }, { text: "What is it?" }] },
    ]);
  });

  test("a tool runs in the tab that sent, and after a reload", async () => {
    const pick = tool({ name: "pick", description: "" });
    const model = scriptedModel((request) =>
      request.messages.at(-1).role === "user" ? call("pick") : resultsIn(request).at(-1),
    );
    const client = clientFor(new Agent({ model, tools: [pick] }));
    const [here, there] = [vi.fn(() => "teal"), vi.fn(() => Promise.reject(new Error("Closed.")))];
    const other = await open(client, "t", { tools: [{ ...pick, execute: there }] });
    const sender = client.thread("t", { tools: [{ ...pick, execute: here }] });
    expect(saidIn(await sender.send("Go"))).toEqual(["Go", "teal"]);
    other.close();
    expect([here.mock.calls.length, there.mock.calls.length]).toEqual([1, 0]);

    expect((await client.thread("t").send("Again")).interrupts).toMatchObject([{ kind: "tool" }]);
    await other.load();
    await vi.waitFor(() => expect(saidIn(other.view).at(-1)).toMatch("Closed."), SOON);
  });

  test("a slow tool runs in one client, whose signal a stop aborts, and a message after the stop is taken", async () => {
    const pick = tool({ name: "pick", description: "" });
    const model = scriptedModel([call("pick"), call("pick"), "Next."]);
    const client = clientFor(new Agent({ model, tools: [pick] }));
    const signals = [];
    const slow = async (_, { signal }) =>
      signals.push(signal) === 1 ? sleep(2000).then(() => new Map([["hue", 7n]])) : new Promise(() => {});
    const there = vi.fn();
    await open(client, "t", { tools: [{ ...pick, execute: there }] });
    const sender = client.thread("t", { tools: [{ ...pick, execute: slow }] });
    const sent = sender.send("Go");
    await vi.waitFor(() => expect(signals).toHaveLength(2), SOON);
    const [stopped] = await Promise.all([sender.stop(), sender.send("More"), sent]);
    expect([stopped.status, signals[1].aborted, there.mock.calls.length]).toEqual(["stopped", true, 0]);
    expect([resultsIn(model.requests[2])[0], saidIn(sender.view)]).toEqual([
      '{"hue":"7"}',
      ["Go", "More", "Next."],
    ]);
  });

  test("a queued message that a stop drops is refused, and an edited one leaves the title and the search", async () => {
    const client = clientFor(cashier().agent);
    const thread = await open(client);
    await thread.send("Secret");
    const waiting = thread.send("Wait");
    await vi.waitFor(() => expect(saidIn(thread.view).at(-1)).toBe("Hm"), SOON);
    const queued = thread.send("Later", { ifBusy: "queue" }).catch(({ code }) => code);
    await sleep(50);
    await Promise.all([thread.stop(), waiting]);
    expect(await queued).toBe("aborted");

    await thread.edit(0, "Don’t go to Łódź, Straße 1");
    expect([thread.state.title, await client.threads({ search: "secret" })]).toEqual([
      "Don’t go to Łódź, Straße 1",
      [],
    ]);
    expect(await client.threads({ search: "don't lodz STRASSE" })).toHaveLength(1);
  });

  test("a sleep and a scheduled turn happen with no request", async () => {
    const nap = tool({
      name: "nap",
      description: "",
      async execute(_, ctx) {
        await ctx.sleep(60_000);
        await ctx.schedule(0, "Follow up");
      },
    });
    const thread = await open(
      clientFor(new Agent({ model: scriptedModel([call("nap"), "Awake.", "All well?"]), tools: [nap] })),
    );
    expect(await thread.send("Go")).toMatchObject({ status: "paused", interrupts: [], waits: [{}] });
    await later(60_000, () =>
      vi.waitFor(() => expect(saidIn(thread.view)).toEqual(["Go", "Awake.", "Follow up", "All well?"]), SOON),
    );
  });

  test("threads are listed in pages and searched, also where many have one time", async () => {
    const { agent } = cashier();
    const now = vi.spyOn(Date, "now");
    for (let number = 0; number < 230; number++) {
      now.mockReturnValue(1e12 + Math.floor(number / 40));
      await agent.run(`Order ${number}`, { thread: `t${number}` });
    }
    await agent.run("Ein Café, bitte", { thread: "t3" });
    now.mockRestore();
    const client = clientFor(agent);
    const seen = [];
    for (
      let page = await client.threads({ limit: 17 });
      page.length;
      page = await client.threads({ limit: 17, before: page.at(-1) })
    ) {
      seen.push(...page.map(({ thread }) => thread));
      await agent.run("New", { thread: `new${seen.length}` });
    }
    expect([seen.length, new Set(seen).size]).toEqual([230, 230]);
    expect(await client.threads({ search: "cafe ORDER" })).toMatchObject([
      { thread: "t3", title: "Order 3" },
    ]);
    expect(await client.threads({ search: "order 11", limit: 500 })).toHaveLength(12);
    expect(await client.threads({ before: 1e12 + 1, limit: 500 })).toHaveLength(39);
  });
});

test("a message whose response is lost is sent again, and counts once", async () => {
  const { agent, model } = cashier();
  const app = createApp({ agent });
  let losses = 2;
  const fetch = async (url, init) => {
    const response = await app.request(url, init);
    if (init.method === "POST" && losses-- > 0) throw new TypeError("fetch failed");
    return response;
  };
  expect(saidIn(await connect("http://localhost", { fetch }).thread("t").send("Hi"))).toEqual([
    "Hi",
    "Message 1",
  ]);
  expect(model.requests).toHaveLength(1);
});

test("a run in another process is followed through the journal", async () => {
  const store = memoryStore();
  const [here, there] = [1, 2].map(() => clientOf(createApp({ agent: cashier(store).agent })));
  const follower = await open(here);
  const sent = there.thread("t").send("Wait");
  await vi.waitFor(
    () => expect([follower.view.status, saidIn(follower.view)]).toEqual(["running", ["Wait"]]),
    SOON,
  );
  await there.thread("t").rename("Named");
  await vi.waitFor(() => expect(follower.state.title).toBe("Named"), SOON);
  await there.thread("t").stop();
  await vi.waitFor(async () => expect(follower.view).toEqual(await sent), SOON);
});

test("staff approve another's thread, which its owner may not, and strangers are told why they see nothing", async () => {
  const { agent, paid } = cashier();
  const app = createApp({ agent, auth: byHeader });
  const [ana, staff] = ["ana", "staff"].map((user) => clientOf(app, { user }));
  const own = await open(ana);
  await expect(own.answer((await own.send("Pay")).interrupts[0].id, true)).rejects.toMatchObject({
    code: "forbidden",
  });
  const [{ owner, thread, interrupts }] = await staff.waiting();
  const seen = await open(staff, thread, { owner });
  expect(seen.view.interrupts).toEqual(interrupts);
  await seen.answer(interrupts[0].id, { approved: true });
  await vi.waitFor(() => expect([own.view.status, paid.length]).toEqual(["done", 1]), SOON);

  expect((await open(clientOf(app, { user: "bob" }))).view.status).toBe("empty");
  await expect(open(clientOf(app, { user: "bob" }), "t", { owner: "ana" })).rejects.toMatchObject({
    code: "forbidden",
  });
  await expect(open(clientOf(app))).rejects.toMatchObject({ code: "unauthorized" });
});

test("settings belong to the thread, and an answer goes on with those of its question", async () => {
  const store = memoryStore();
  const agents = { small: cashier(store), large: cashier(store) };
  const settings = {
    choices: () => ({ model: ["small", "large"] }),
    agentFor: ({ model }) => agents[model].agent,
  };
  const client = clientOf(createApp({ agent: agents.small.agent, settings }));
  const first = await open(client);
  await first.choose({ model: "large" });
  const { interrupts } = await first.send("Pay");

  const second = await open(client);
  expect(second.state.settings).toEqual({ model: "large" });
  await expect(second.choose({ model: "huge" })).rejects.toThrow("not among the choices");
  await second.choose({ model: "small" });
  await first.answer(interrupts[0].id, true);
  await first.send("Hi");
  expect([agents.large.model.requests.length, agents.small.model.requests.length]).toEqual([2, 1]);
});

test("a wrong address or option is refused with its cause", async () => {
  const page = connect("/", {
    fetch: () => new Response("<!doctype html>", { headers: { "content-type": "text/html" } }),
  });
  await expect(open(page)).rejects.toThrow("Is that the address of the app?");
  await expect(
    open(connect("/", { fetch: () => Promise.reject(new Error("No route")) })),
  ).rejects.toMatchObject({ code: "unreachable" });
  expect(() => connect("/", { header: {} })).toThrow('Did you mean "headers"?');
  expect(() => connect({})).toThrow("the address of a server, or an agent");
});
