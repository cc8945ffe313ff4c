import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { sleep } from "../../src/core/async.js";
import { exportThread, importThread, memoryStore } from "../../src/index.js";
import { payingAgent } from "../suite/agents.fixture.js";
import { visitedServer } from "../suite/visits.fixture.js";
import { eventsOf, STREAM, startWorker } from "./workerd.fixture.js";

const server = await visitedServer();
const { visitsOf, reaches, release } = server;

const folder = mkdtempSync(join(tmpdir(), "victor-objects-"));
const start = () =>
  startWorker(new URL("threads.fixture.ts", import.meta.url), {
    objects: ["Chat", "Flow", "Patient", "Payment", "Noisy", "Forgetful"],
    keyValueObjects: ["WithoutSqlite"],
    variables: { SERVER: server.url },
    folder,
  });
let worker = await start();
afterAll(async () => {
  await worker.stop();
  server.stop();
  rmSync(folder, { recursive: true });
});

async function restart() {
  await worker.stop();
  worker = await start();
}

async function failureOf(request) {
  const response = await request;
  const { code, message } = (await response.json()).error;
  return `${response.status} ${code}: ${message}`;
}

describe.each([
  { kind: "Chat", input: "Go", outcome: { text: "first,slow" } },
  { kind: "Flow", input: { log: [] }, outcome: { state: { log: ["first", "slow"] } } },
])("$kind", ({ kind, input, outcome }) => {
  const done = { status: "done", ...outcome };

  /** Starts a run on a new thread, and leaves its stream once it waits in `slow`. */
  async function startAndLeave(name) {
    const thread = `${kind}-${name}`;
    const path = `/${kind}/${thread}`;
    const leaving = new AbortController();
    await worker.request(`${path}/run`, { input, key: "k" }, { ...STREAM, signal: leaving.signal });
    await reaches(thread, "first", "slow");
    leaving.abort();
    return { thread, path };
  }

  test("goes on when its client leaves, and a later one gets every event", async () => {
    const { thread, path } = await startAndLeave("left");
    await sleep(500);
    const following = await worker.request(`${path}/events`);
    release(thread);
    const events = await eventsOf(following);
    expect(events.map(({ seq }) => seq)).toEqual([...events.keys()]);
    expect(events.at(-1)).toMatchObject({ type: "stream_end", result: { ...done, thread } });
    await reaches(thread, "first", "slow", "done");

    const after = ({ eventId }) =>
      worker.request(`${path}/events`, undefined, { headers: { "last-event-id": eventId } });
    expect(await eventsOf(await after(events[1]))).toEqual(events.slice(2));
    expect((await after(events.at(-1))).status).toBe(204);
  });

  test("carries on by its alarm after workerd is killed, with no request", async () => {
    const { thread, path } = await startAndLeave("killed");
    await restart();
    await reaches(thread, "first", "slow", "slow");
    const rejoined = await worker.request(`${path}/events`, undefined, {
      headers: { "last-event-id": "OLD-3" },
    });
    const retried = await worker.request(`${path}/run`, { input, key: "k" }, STREAM);
    release(thread);
    await reaches(thread, "first", "slow", "slow", "done");
    for (const response of [retried, rejoined])
      expect((await eventsOf(response)).at(-1).result).toMatchObject(done);
    expect(await worker.json(`${path}/state`)).toMatchObject(done);
  });

  test("stops a run that is cut short again and again, which a request can resume", async () => {
    const { thread, path } = await startAndLeave("doomed");
    const expected = ["first", "slow"];
    for (const next of ["slow", "slow", "aborted"]) {
      await restart();
      expected.push(next);
      await reaches(thread, ...expected);
    }
    const resumed = worker.json(`${path}/resume`, {});
    await reaches(thread, ...expected, "slow");
    release(thread);
    expect(await resumed).toMatchObject(done);
  });

  test("refuses a second run, and queues one that asks for it", async () => {
    const { thread, path } = await startAndLeave("busy");
    expect(await failureOf(worker.request(`${path}/run`, { input }, STREAM))).toMatch(/^409 busy/);
    const queued = worker.json(`${path}/run`, { input, ifBusy: "queue" });
    await sleep(200);
    release(thread);
    if (kind === "Flow") {
      await expect
        .poll(() => visitsOf(thread).filter((name) => name === "slow"), { timeout: 60_000 })
        .toHaveLength(2);
      release(thread);
    }
    expect(await queued).toMatchObject({ status: "done" });
    const exported = await (await worker.request(`${path}/export`)).text();
    expect(exported.match(/"status":"\w+"/g)).toEqual(['"status":"done"', '"status":"done"']);
  });

  test("aborts, and deletes in mid-run", async () => {
    const aborted = await startAndLeave("aborted");
    await worker.request(`${aborted.path}/abort`, {});
    expect(await worker.json(`${aborted.path}/state`)).toMatchObject({
      status: "stopped",
      reason: "aborted",
    });

    const { path } = await startAndLeave("deleted");
    expect((await worker.request(`${path}/thread`, undefined, { method: "DELETE" })).status).toBe(204);
    expect(await failureOf(worker.request(`${path}/state`))).toMatch(/^404 thread_not_found/);
    expect((await worker.request(`${path}/events`)).status).toBe(204);
  });
});

const approve = ({ interrupts }) => ({ answers: { [interrupts[0].id]: { approved: true } } });

test("a pause outlasts a restart, and a hook that throws does no harm", async () => {
  const paused = await worker.json("/Payment/a/run", { input: "Pay", metadata: { customer: "Ada" } });
  await restart();
  expect(await failureOf(worker.request("/Payment/a/run", { input: "More" }))).toMatch(/^409 thread_paused/);
  expect((await worker.json("/Payment/a/resume", approve(paused))).text).toBe("Ada was paid in workerd");
});

test("a sleep, a signal and a scheduled turn go on across kills, beside the object's own alarm", async () => {
  const alarm = await worker.json("/Patient/p/x?alarm=3600000");
  expect(await worker.json("/Patient/p/run", { input: { log: [] } })).toMatchObject({ status: "paused" });
  await restart();
  await reaches("p", "slept");
  await expect.poll(() => worker.json("/Patient/p/state")).toMatchObject({ waits: [{ signal: "paid" }] });
  await worker.request("/Patient/p/signal", { name: "paid", value: 25 });
  await restart();
  await reaches("p", "slept", "followed");
  await expect
    .poll(() => worker.json("/Patient/p/state"))
    .toMatchObject({ status: "done", state: { log: [25, "followed"] } });
  await worker.request("/Patient/p/thread", undefined, { method: "DELETE" });
  expect([await worker.json("/Patient/p/x?alarm"), visitsOf("own-alarm")]).toEqual([alarm, []]);

  // An alarm that is set earlier than ours, and then one that is set later, take nothing from ours.
  await worker.json("/Patient/q/run", { input: { log: [] } });
  await worker.json("/Patient/q/x?alarm=100");
  await reaches("own-alarm", "rang");
  await worker.json("/Patient/q/x?alarm=3600000");
  await reaches("q", "slept");
  expect(visitsOf("own-alarm")).toEqual(["rang"]);
});

test("a run paused on Node is imported, finishes, and is exported again", async () => {
  const store = memoryStore();
  const agent = payingAgent(store, "Node");
  const paused = await agent.run("Pay", { metadata: { customer: "Ada" } });
  await worker.request("/Payment/b/import", {}, { body: await exportThread(store, paused.thread) });
  await worker.json("/Payment/b/resume", approve(paused));
  const thread = await importThread(store, await (await worker.request("/Payment/b/export")).text());
  expect(await agent.state(thread)).toMatchObject({ thread: "b", text: "Ada was paid in workerd" });
});

test("a late follower of a long run gets all of it, and one of a run that is gone gets an error", async () => {
  await worker.json("/Noisy/a/run", { input: "Talk" });
  const events = await eventsOf(await worker.request("/Noisy/a/events"));
  const said = events.filter(({ type }) => type === "content");
  expect(said.map(({ text }) => text).join("")).toBe("word ".repeat(12_000));
  await restart();
  const headers = { "last-event-id": events[5].eventId };
  expect(await eventsOf(await worker.request("/Noisy/a/events", undefined, { headers }))).toMatchObject([
    { code: "events_lost" },
  ]);
});

test.each([
  ["/Payment/bad/run", "{", /^400 invalid_argument: The body must be a JSON object/],
  ["/Payment/bad/run", '{"message":"Hi"}', /^400 invalid_argument: .*At "input"/],
  ["/Payment/bad/run", '{"input":"Hi","takeover":true}', /^400 invalid_argument: .*At "takeover"/],
  ["/Payment/bad/run", '{"input":" "}', /^400 invalid_argument: The input is empty/],
  ["/Flow/bad/run", '{"input":"text"}', /^400 invalid_argument/],
  ["/Payment/bad/resume", '{"answers":[true]}', /^400 invalid_argument: .*At "answers"/],
  ["/Payment/bad/resume", "", /^404 thread_not_found/],
  ["/Payment/bad/import", "notes", /^400 invalid_export/],
  ["/Payment/bad/chat", "{}", /^404 not_found/],
  ["/Forgetful/bad/run", '{"input":"Hi"}', /invalid_argument: .*that store/],
  ["/WithoutSqlite/bad/run", '{"input":"Hi"}', /^500 store_unreadable: .*new_sqlite_classes/],
])("%s refuses %j", async (path, body, failure) => {
  expect(await failureOf(worker.request(path, {}, { body }))).toMatch(failure);
});

test("a request whose body is not needed leaves its connection fit for the next", async () => {
  for (let sent = 0; sent < 400; sent++)
    expect(await failureOf(worker.request("/Payment/bad/chat", {}))).toMatch(/^404 not_found/);
});
