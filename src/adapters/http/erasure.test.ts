import { expect, test } from "vitest";
import { plainMemoryStore } from "../../core/journal/memory-store.js";
import { Agent, cached } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { byHeader, cashier, clientOf, framesOf, STREAM } from "./app.fixture.js";

/** A server on a store that knows nothing of erasing, as a user's own does not. `kept` gives all its records. */
function server() {
  const [plain, namespaces] = [plainMemoryStore(), new Set<string>()];
  const noting =
    (method) =>
    (namespace, ...rest) =>
      namespaces.add(namespace) && plain.records[method](namespace, ...rest);
  const store = { ...plain, records: { ...plain.records, write: noting("write"), update: noting("update") } };
  const agents = { other: new Agent({ model: cached(scriptedModel(() => "Cached")), store }) };
  const { send } = clientOf({ agent: cashier(store).agent, agents, auth: byHeader });
  const as = (user) => (path, body?, method?, headers?) => send(path, body, { user, ...headers }, method);
  const kept = async () =>
    (await Promise.all([...namespaces].map((name) => plain.records.list(name)))).flat();
  return { store, kept, ana: as("ana"), bo: as("bo"), staff: as("staff") };
}

async function converse(user) {
  const body = { model: "other", messages: [{ role: "user", content: "Hi" }] };
  return (await (await user("/v1/chat/completions", body)).json()).victor.thread;
}

test.each([
  ["deleting a thread", ({ ana }, thread) => ana(`/threads/${thread}`, undefined, "DELETE")],
  ["erasing its owner", ({ staff }) => staff("/owners/ana", undefined, "DELETE")],
  ["purging", ({ staff }) => staff("/purge", { olderThanMs: 0 })],
])("%s leaves no record and no event of it", async (_, remove) => {
  const app = server();
  const thread = await converse(app.ana);
  await app.store.records.write("victor.server.targets", [[`ana/${thread}`, ["agents", "other"]]]);
  await app.store.records.write("victor.server.conversations", [["a digest", thread]]);
  const unread = await app.ana(`/threads/${thread}/events`);

  expect((await remove(app, thread)).ok).toBe(true);
  expect([await app.store.list(), await app.kept()]).toEqual([[], []]);
  expect((await app.ana(`/threads/${thread}/events`)).status).toBe(204);
  expect(framesOf(await unread.text()).at(-1).code).toBe("events_lost");
});

test("a run that is refused leaves no record", async () => {
  const { ana, kept } = server();
  expect([(await ana("/agents/other/runs", { input: " " })).status, await kept()]).toEqual([400, []]);
});

test("a thread that other code deleted is not replayed", async () => {
  const { ana, store } = server();
  await ana("/threads/t/runs", { input: "Hi" });
  await store.delete("ana/t");
  expect((await ana("/threads/t/events")).status).toBe(204);
});

test("erasing stops an owner's runs, and spares other owners", async () => {
  const { ana, bo, staff, store } = server();
  await bo("/threads/t/runs", { input: "Hi" });
  const running = await ana("/threads/t/runs", { input: "Wait" }, "POST", STREAM);
  expect((await ana("/owners/ana", undefined, "DELETE")).status).toBe(403);
  expect(await (await staff("/owners/ana", undefined, "DELETE")).json()).toEqual({ deleted: 1 });
  await running.text();
  expect(await store.list()).toMatchObject([{ thread: "bo/t" }]);
});

test("a purge takes only what is old, idle and of the owner named", async () => {
  const { ana, bo, staff, store } = server();
  for (const user of [ana, bo]) await user("/threads/t/runs", { input: "Hi" });
  await ana("/threads/busy/runs", { input: "Wait" }, "POST", STREAM);
  const purge = async (user, body) => (await user("/purge", body)).json();
  expect((await purge(ana, { olderThanMs: 0 })).error.code).toBe("forbidden");
  expect((await purge(staff, { olderThanMs: 0, user: "ana" })).error.code).toBe("invalid_argument");
  expect(await purge(staff, { olderThanMs: 3_600_000 })).toEqual({ deleted: 0 });
  expect(await purge(staff, { olderThanMs: 0, owner: "ana" })).toEqual({ deleted: 1 });
  expect((await store.list()).map(({ thread }) => thread).sort()).toEqual(["ana/busy", "bo/t"]);
  await ana("/threads/busy/cancel", {});
});
