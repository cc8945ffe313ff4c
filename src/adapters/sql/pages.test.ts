import { createClient } from "@libsql/client/web";
import { expect, onTestFinished, test } from "vitest";
import { startHrana } from "../../../targets/workers/hrana.fixture.js";
import { openStore } from "../../../targets/workers/index.js";
import { Agent } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";

/** A store on a server that refuses to send over 10 MB. `before` runs ahead of each query. */
async function storeOnServer(before = async () => {}) {
  const server = await startHrana("token");
  onTestFinished(server.stop);
  const client = createClient({ url: server.url, authToken: "token" });
  const execute = async (statement) => client.execute((await before()) ?? statement);
  return openStore({ execute, batch: (...args) => client.batch(...args), close() {} });
}

test("a thread, a record and a list that are over a response's size are read whole", async () => {
  const store = await storeOnServer();
  const text = 'é"🚀'.repeat(1.5e6);
  const agent = new Agent({ model: scriptedModel(["Read"]), store });
  await agent.run(text, { thread: "t" });
  expect((await agent.state("t")).messages[0].parts[0].text === text).toBe(true);

  const small = Array.from({ length: 5100 }, (_, n) => [`small ${10_000 + n}`, n]);
  await store.records.write("n", [["large", text], ...small]);
  expect((await store.records.get("n", "large")) === text).toBe(true);
  expect((await store.records.list("n")).slice(1)).toEqual(small);
});

test("a record that is replaced between two pages is never a mix of both", async () => {
  let queriesLeft = -1;
  const store = await storeOnServer(async () => {
    if (queriesLeft-- === 0) await store.records.write("n", [["k", "b".repeat(5e6)]]);
  });
  await store.records.write("n", [["k", "a".repeat(5e6)]]);
  queriesLeft = 1;
  expect((await store.records.get("n", "k")) === "b".repeat(5e6)).toBe(true);
});

// https://developers.cloudflare.com/d1/observability/debug-d1/#error-list
test.each([
  ["Your account has exceeded D1's free tier daily row read limit.", "store_limit"],
  ["Your account has exceeded D1's maximum account storage limit", "store_full"],
  ["Exceeded maximum DB size", "store_full"],
])("D1's %j is not tried again", async (message, code) => {
  const statement = { bind: () => statement, all: () => Promise.reject(new Error(`D1_ERROR: ${message}`)) };
  await expect(openStore({ prepare: () => statement })).rejects.toMatchObject({ code, retryable: false });
});
