import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { sync } from "../../../src/adapters/sync/index.js";
import { inputsIn, say, sealed } from "../../../src/adapters/sync/sync.fixture.js";
import { storeFiles } from "../../../src/index.js";
import { INPUTS } from "../../suite/kinds.fixture.js";
import { THOROUGH } from "../../suite/thorough.fixture.js";
import { visitedServer } from "../../suite/visits.fixture.js";
import { eventsOf, STREAM, startWorker } from "../workerd.fixture.js";

const THREADS = THOROUGH ? 1000 : 60;
const PATHS = { agent: "/agents/default/runs", graph: "/workflows/graph/runs", team: "/teams/team/runs" };
const SOON = { timeout: THOROUGH ? 400_000 : 60_000, interval: 500 };

const server = await visitedServer();
const folder = mkdtempSync(join(tmpdir(), "victor-objects-"));
const start = () =>
  startWorker(new URL("app.fixture.ts", import.meta.url), {
    objects: ["Threads"],
    variables: { SERVER: server.url, ALARM_MS: THOROUGH ? "10000" : "2000" },
    folder,
  });
let worker = await start();
afterAll(async () => {
  await worker.stop();
  server.stop();
  rmSync(folder, { recursive: true });
});

const as = (user) => (path, body?, init?) =>
  worker.request(`/v9${path}`, body, { ...init, headers: { user, ...init?.headers } });
const [ada, bob] = [as("ada"), as("bob")];
const json = async (request) => (await request).json();
const listOf = async (user, query = "") => (await json(user(`/threads?${query}`))).threads;

test("a thread pauses, is listed, resumes and is deleted, for its owner alone", async () => {
  const started = await ada("/agents/payment/runs", { input: "Pay me" });
  const { thread, interrupts } = await started.json();
  expect(started.headers.get("victor-thread")).toBe(thread);
  await expect.poll(() => listOf(ada, "status=paused"), SOON).toMatchObject([{ thread, title: "Pay me" }]);
  expect([await listOf(bob), (await bob(`/threads/${thread}`)).status]).toEqual([[], 404]);
  expect((await worker.request("/v9/threads")).status).toBe(401);

  const answers = { [interrupts[0].id]: { approved: true } };
  expect((await json(ada(`/threads/${thread}/resume`, { answers }))).text).toBe("Åsa was paid in a worker");
  expect((await eventsOf(await ada(`/threads/${thread}/events`))).at(-1).result.status).toBe("done");
  await expect.poll(() => listOf(ada), SOON).toMatchObject([{ status: "done" }]);

  expect((await ada(`/threads/${thread}`, undefined, { method: "DELETE" })).status).toBe(204);
  expect([await listOf(ada), (await ada(`/threads/${thread}`)).status]).toEqual([[], 404]);
});

test("the other protocols find their objects, and a wrong body is named", async () => {
  const messages = [{ role: "user", content: "Pay" }];
  const { victor } = await json(bob("/v1/chat/completions", { model: "payment", messages }));
  const answers = { [victor.interrupts[0].id]: { approved: true } };
  expect((await json(bob(`/threads/${victor.thread}/resume`, { answers }))).status).toBe("done");

  const message = { id: "m", role: "user", parts: [{ type: "text", text: "Go" }] };
  await bob("/api/chat", { id: "ui", messages: [message] });
  await server.reaches("ui", "first", "slow");
  await bob("/threads/ui/cancel", {});
  expect(await json(bob("/threads/ui"))).toMatchObject({ status: "stopped", reason: "aborted" });

  expect((await json(bob("/teams"))).teams).toMatchObject([{ name: "team" }]);
  expect((await json(bob("/teams/team/runs", { input: "Go", thread: 7 }))).error.message).toContain(
    '"thread"',
  );
});

test(`${THREADS} threads finish with no request after a restart, and no finished call runs again`, {
  timeout: 900_000,
}, async () => {
  const many = as("many");
  const threads = Array.from({ length: THREADS }, (_, index) => `t${index}`);
  for (const [index, thread] of threads.entries()) {
    const kind = Object.keys(PATHS)[index % 3];
    await (await many(PATHS[kind], { input: INPUTS[kind], thread }, STREAM)).body.cancel();
  }
  await expect.poll(() => threads.every((thread) => server.held.has(thread)), SOON).toBe(true);
  await worker.stop();
  server.hold(false);
  worker = await start();

  // Asking for the list wakes the owner's object only.
  await expect.poll(() => listOf(many, `status=done&offset=${THREADS - 1}`), SOON).toHaveLength(1);
  expect(threads.map(server.visitsOf)).toEqual(threads.map(() => ["first", "slow", "slow"]));
  expect((await json(many("/threads/t1"))).state).toEqual({ log: ["first", "slow"] });
});

test("an owner's object is a hub, which outlasts a restart and is erased with the owner", async () => {
  const syncAs = (user, store) => sync(store, new URL("/v9", worker.origin), { headers: { user } });
  const [laptop, phone] = [await sealed(), await sealed()];
  await say(laptop, "t", "Hello");
  await storeFiles(laptop).write("big.bin", new Uint8Array(3e6));
  expect(await syncAs("eve", laptop)).toMatchObject({ sent: 2 });
  await worker.stop();
  worker = await start();
  expect([await syncAs("eve", phone), await syncAs("bob", await sealed())]).toMatchObject([
    { received: 2 },
    { received: 0 },
  ]);
  expect([await inputsIn(phone), await listOf(as("eve"))]).toEqual([{ t: ["Hello"] }, []]);
  expect((await as("eve")("/owners/eve", undefined, { method: "DELETE" })).status).toBe(200);
  expect(await syncAs("eve", await sealed())).toMatchObject({ received: 0 });
});
