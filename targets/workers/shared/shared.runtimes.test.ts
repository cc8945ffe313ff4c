import { afterAll, describe, expect, test } from "vitest";
import { callOverMcp } from "../../../src/adapters/http/app.fixture.js";
import { startWorker } from "../workerd.fixture.js";
import { shardOf } from "./protocol.js";

const worker = await startWorker(new URL("shared.fixture.ts", import.meta.url), {
  objects: [
    "App",
    "Spender",
    "Counter",
    "Recaller",
    "Unbound",
    "FromEnv",
    "Misspelt",
    "Own",
    "SharedObject",
    "Conformance",
  ],
});
afterAll(() => worker.stop());

const SOON = { timeout: 30_000 };
const DELETE = { method: "DELETE" };
const json = async (request) => (await request).json();
const as = (user) => (path, body?, init?) =>
  worker.request(`/app${path}`, body, { ...init, headers: { user, ...init?.headers } });
const atOnce = (count, run) => Promise.all(Array.from({ length: count }, (_, index) => run(index)));
const sorted = (results) => results.map(({ state }) => state.count).sort((a, b) => a - b);
const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);

describe.each([
  {
    host: "AppObject",
    run: (kind, owner, thread, input) =>
      json(
        as(owner)(`/${kind === "Counter" ? "workflows" : "agents"}/${kind.toLowerCase()}/runs`, {
          input,
          thread: `${kind}${thread}`,
        }),
      ),
    remove: (owner, thread) => as(owner)(`/threads/Recaller${thread}`, undefined, DELETE),
  },
  {
    host: "ThreadObject",
    run: (kind, owner, thread, input) => worker.json(`/${kind}/${owner}-${thread}/run`, { input }),
    remove: (owner, thread) => worker.request(`/Recaller/${owner}-${thread}/thread`, undefined, DELETE),
  },
])("$host", ({ run, remove }) => {
  test("50 threads at once stay within one keyed budget, and use all of it", async () => {
    const results = await atOnce(50, (index) => run("Spender", "shop", index, "Go"));
    const count = (outcome) => results.filter(({ status, reason = status }) => reason === outcome).length;
    expect([count("done"), count("budget")]).toEqual([20, 30]);
  });

  test("50 threads at once count exactly in global state", async () => {
    expect(sorted(await atOnce(50, (index) => run("Counter", `user${index % 5}`, index, {})))).toEqual(
      upTo(50),
    );
  });

  test("a memory is recalled in its owner's other threads, until its thread is deleted", async () => {
    const recalls = async (owner, thread) =>
      (await run("Recaller", owner, thread, "What is my cat called?")).text.includes("Miso");
    await run("Recaller", "ana", 1, "My cat is called Miso");
    expect([await recalls("ana", 2), await recalls("bo", 2)]).toEqual([true, false]);
    expect((await remove("ana", 1)).status).toBe(204);
    expect(await recalls("ana", 3)).toBe(false);
  });
});

test("the shared records pass the tests of a store", async () => {
  const results = await worker.json("/Conformance/a/run");
  expect([results.length > 0, results.filter(({ error }) => error)]).toEqual([true, []]);
});

test("a class finds its binding in env, or is given one, or says that it has none", async () => {
  for (const kind of ["FromEnv", "Own"])
    expect(sorted(await atOnce(3, (index) => worker.json(`/${kind}/t${index}/run`, { input: {} })))).toEqual(
      upTo(3),
    );
  const failureOf = async (kind) =>
    (await json(worker.request(`/${kind}/t/run`, { input: {} }))).error.message;
  expect(await failureOf("Unbound")).toContain("objects = this.env.YOUR_BINDING");
  expect(await failureOf("Misspelt")).toContain('Did you mean "maxSteps"?');
});

test("a client that names an object of the shared records can neither read nor delete it", async () => {
  const count = async (thread) =>
    (await worker.json(`/Counter/${thread}/run`, { input: { key: "guarded" } })).state.count;
  await count("before-guard");
  const shard = `/Counter/${encodeURIComponent(await shardOf("state:global:"))}`;
  const call = { method: "write", namespace: "state:global:", changes: [{ key: "guarded" }] };
  const attempts = [
    worker.request(`${shard}/records`, call),
    worker.request(`${shard}/run`, { input: {} }),
    worker.request(`${shard}/thread`, undefined, DELETE),
    worker.request("/Counter/other/records", call),
  ];
  expect((await Promise.all(attempts)).map(({ status }) => status)).toEqual([403, 403, 403, 404]);
  expect(await count("after-guard")).toBe(2);
});

test("what objects kept for themselves is carried over once", async () => {
  const input = { key: "old" };
  await worker.json("/Counter/old-1/before", { inputs: [input, input, input] });
  await worker.json("/Counter/old-2/before", { inputs: [input] });
  const counts = [];
  for (const name of ["old-1", "old-2", "old-3"])
    counts.push((await worker.json(`/Counter/${name}/run`, { input })).state.count);
  expect(counts).toEqual([4, 5, 6]);

  for (const name of ["old-1", "old-2"]) {
    await worker.json(`/Spender/${name}/before`, { inputs: Array(8).fill("Go") });
    await worker.json(`/Spender/${name}/state`);
  }
  const results = await atOnce(10, (index) => worker.json(`/Spender/old-new${index}/run`, { input: "Go" }));
  expect(results.filter(({ status }) => status === "done")).toHaveLength(4);
});

describe("staff on createObjectApp", () => {
  const [cy, di, staff] = [as("cy/x"), as("di"), as("staff")];
  const waiting = async () => (await json(staff("/waiting"))).threads;
  const listOf = async (user) => (await json(user("/threads"))).threads;
  const approving = ({ interrupts }) => ({ answers: { [interrupts[0].id]: { approved: true } } });

  test("see and approve what waits for any owner, over any protocol", async () => {
    const paused = await json(cy("/threads/t/runs", { input: "Pay" }));
    await di("/v1/chat/completions", { model: "default", messages: [{ role: "user", content: "Pay" }] });
    await callOverMcp((path, body, headers) => di(path, body, { headers }), "agent_default", {
      arguments: { task: "Pay" },
    });
    const refused = [
      cy("/threads/t/resume", approving(paused)),
      di("/threads/t?owner=cy%2Fx"),
      di("/waiting"),
      cy("/threads/t", undefined, { headers: { banned: "yes" } }),
    ];
    expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([403, 403, 403, 403]);
    expect(await json(cy("/threads/t"))).not.toHaveProperty("metadata");

    await expect.poll(waiting, SOON).toHaveLength(3);
    for (const one of await waiting()) {
      const at = (route) => `/threads/${one.thread}${route}?owner=${encodeURIComponent(one.owner)}`;
      expect((await json(staff(at("/resume"), approving(one)))).text).toBe("Result: Paid Ada");
      expect((await json(staff(at("")))).metadata).toBe(`note on ${one.owner}`);
    }
    await expect.poll(waiting, SOON).toEqual([]);
  });

  test("erase one owner, with memories, and purge everyone", async () => {
    const say = async (input) => (await json(di("/agents/recaller/runs", { input }))).text;
    await say("My cat is called Miso");
    await di("/threads/paused/runs", { input: "Pay" });
    await expect.poll(() => listOf(di), SOON).toHaveLength(4);
    expect((await di("/owners/di", undefined, DELETE)).status).toBe(403);
    expect(await json(staff("/owners/di", undefined, DELETE))).toEqual({ deleted: 4 });
    expect([await listOf(di), await waiting(), (await di("/threads/paused")).status]).toEqual([[], [], 404]);
    expect(await say("What is my cat called?")).not.toContain("Miso");

    await expect.poll(() => listOf(di), SOON).toMatchObject([{ status: "done" }]);
    expect(await json(staff("/purge", { olderThanMs: 3_600_000 }))).toEqual({ deleted: 0 });
    expect(await json(staff("/purge", { olderThanMs: 0, owner: "di" }))).toEqual({ deleted: 1 });
    expect(await listOf(cy)).toHaveLength(1);
    expect((await json(staff("/purge", { olderThanMs: 0 }))).deleted).toBeGreaterThan(0);
    expect([await listOf(cy), (await cy("/threads/t")).status]).toEqual([[], 404]);
  });
});
