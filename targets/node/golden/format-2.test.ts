// What a release stored must open in every later one. Never write these files again: add a folder for a new format.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { shop } from "../../../src/adapters/inspector/shop.fixture.js";
import { saidIn } from "../../../src/core/client/client.fixture.js";
import { eraseOwner, exportThread, importThread, memoryStore } from "../../../src/index.js";
import { workspace } from "../scratch.fixture.js";
import { openStore } from "../store.js";
import { deskOn, programsOn } from "./format-2.fixture.js";

const golden = (name) => readFileSync(new URL(`format-2/${name}`, import.meta.url));
const answering = ({ interrupts: [{ id }] }, answer) => ({ [id]: answer });

async function database() {
  const file = join(workspace({ "a.db": golden("threads.sqlite") }), "a.db");
  const store = await openStore(file);
  onTestFinished(() => store.close());
  return { file, store, ...(await programsOn(store)) };
}

test("the threads of format 2 are whole, and resume", async () => {
  const { store, agent, graph } = await database();
  for (const thread of ["agent", "graph"])
    expect(await exportThread(store, thread)).toBe(`${golden(`${thread}.jsonl`)}`);
  const paused = await agent.state("agent");
  expect(paused.interrupts[0].value.preview).toBe("Mine is PIN-4242");
  expect((await agent.resume("agent", answering(paused, { approved: true }))).text).toBe("Noted.");

  const crashed = await graph.resume("crashed graph", undefined, { takeover: true });
  expect((await graph.resume("crashed graph", answering(crashed, true))).state.ticket).toBe(2);
  expect((await graph.resume("graph", answering(await graph.state("graph"), true))).state.ticket).toBe(1);
  expect(await store.records.get("state:global:", "tickets")).toBe(2);
});

test("its exports resume", async () => {
  const { agent, graph } = await programsOn(memoryStore());
  for (const thread of ["agent", "graph"]) await importThread(agent.store, `${golden(`${thread}.jsonl`)}`);
  await agent.resume("agent", answering(await agent.state("agent"), { approved: true }));
  expect(JSON.stringify((await agent.state("agent")).messages)).toContain("PIN-4242");
  expect((await graph.resume("graph", answering(await graph.state("graph"), true))).status).toBe("done");
});

test("its spending counts, and its owner can be erased", async () => {
  const { file, store, spending, remembered } = await database();
  const { spent, held } = await spending.accountOf(store, "ana");
  expect(spent.calls + held.calls).toBe(2);
  expect(await remembered.list("ana")).toHaveLength(3);
  expect((await eraseOwner(store, "ana")).threads.sort()).toEqual(["agent", "crashed agent"]);
  expect(readFileSync(file, "utf8")).not.toMatch(/I like tea|PIN-4242|Tromsø|Noted/);
});

test("its thread that waits is whole, takes its signals, and has its later turn", async () => {
  const store = await openStore(join(workspace({ "a.db": golden("desk.sqlite") }), "a.db"));
  onTestFinished(() => store.close());
  const { agent, client } = deskOn(store, AbortSignal.abort());
  expect(await exportThread(store, "desk")).toBe(`${golden("desk.jsonl")}`);
  await agent.signal("desk", "sent", "again", { key: "early" });
  await agent.signal("desk", "paid", 25);

  const thread = client.thread("desk");
  await thread.load();
  thread.close();
  expect(thread.state).toMatchObject({ title: "Order 7", settings: { tone: "warm" } });
  expect(saidIn(thread.view)).toEqual([
    "Hi",
    "Hello",
    "Hang",
    "Half",
    "Collect",
    'Got [25,"parcel"]',
    "Follow up",
    "Got Follow up",
  ]);
});

test("its retries, marks and forks are read, and a fork still asks", async () => {
  const store = await openStore(join(workspace({ "a.db": golden("inspected.sqlite") }), "a.db"));
  onTestFinished(() => store.close());
  const { agent, json, done } = shop({ store });
  const { runs, forks } = await json("/threads/t/trace");
  expect([runs[0].spans[1].kind, runs[1].mark]).toEqual(["retry", { value: "bad", note: "Too eager" }]);
  const { interrupts } = await agent.resume(forks[0].thread);
  const answers = { [interrupts[0].id]: { approved: true, output: "Kept" } };
  expect([(await json(`/threads/${forks[0].thread}/resume`, { answers })).text, done]).toEqual([
    "large says: Kept",
    [],
  ]);
  expect((await json("/figures?span=all")).total).toMatchObject({ modelCalls: 5, modelErrors: 1 });
});
