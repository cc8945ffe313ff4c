import { readdirSync, readFileSync } from "node:fs";
import { builtinModules } from "node:module";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { openStore } from "../../../src/adapters/postgres/index.js";
import { HOUR, later } from "../../../src/core/journal/clock.fixture.js";
import { Agent, exportThread } from "../../../src/index.js";
import { scriptedModel } from "../../../src/testing/index.js";
import { startWorker } from "../../workers/workerd.fixture.js";
import { calls, project } from "../cli/cli.fixture.js";
import { approval, programsOn } from "../golden/programs.fixture.js";
import { openStore as openFileStore } from "../store.js";
import { PASSWORD, startPostgres } from "./server.fixture.js";

const postgres = await startPostgres();
afterAll(() => postgres.stop());

async function open(url) {
  const store = await openStore(url);
  onTestFinished(() => store.close());
  return store;
}
const entry = (data) => ({ v: 1, type: "custom.x", scope: "", at: 1, data, ignorable: true });
const range = (count) => Array.from({ length: count }, (_, index) => index);

test("stores that open a new database at once all get it, also through a pooler, and lose no update", async () => {
  const { url, pooled } = await postgres.newDatabase();
  const stores = await Promise.all(range(8).map((index) => open(index % 2 ? url : pooled)));
  await Promise.all(
    stores.flatMap(({ records }, index) =>
      range(10).flatMap(() => [
        records.update("n", "count", (count = 0) => count + 1),
        records.write(
          "n",
          index % 2
            ? [
                ["a", index],
                ["b", index],
              ]
            : [
                ["b", index],
                ["a", index],
              ],
        ),
      ]),
    ),
  );
  const { a, b, count } = Object.fromEntries(await stores[0].records.list("n"));
  expect([count, a]).toEqual([80, b]);
});

test("a lease ends by the database's clock, whatever a process's says", async () => {
  const store = await open(await postgres.newSchema());
  await later(-HOUR, () => store.lease("t", { epoch: "slow", ttlMs: 60_000 }));
  expect(await later(HOUR, () => store.lease("t", { epoch: "fast", ttlMs: 60_000 }))).toBe(false);
  await later(HOUR, () => store.renew("t", "slow", 1));
  await expect.poll(() => store.lease("t", { epoch: "next", ttlMs: 60_000 }), { timeout: 20_000 }).toBe(true);
});

test("a commit that races a takeover or a deletion comes before it, or not at all", async () => {
  const url = await postgres.newSchema();
  const [one, other] = [await open(url), await open(url)];
  for (const thread of range(150).map(String)) {
    await one.lease(thread, { epoch: "old", ttlMs: 60_000 });
    const appending = one.append(thread, { epoch: "old", position: 0, entries: [entry(1)] });
    await (thread % 2
      ? other.lease(thread, { epoch: "new", ttlMs: 60_000, takeover: true })
      : other.delete(thread));
    const seen = await other.read(thread);
    const isStored = await appending;
    expect([seen.length, await other.read(thread)]).toEqual([thread % 2 ? Number(isStored) : 0, seen]);
  }
});

test("a run waits for a server that restarts", async () => {
  const store = await open(await postgres.newSchema());
  let restarting;
  const model = scriptedModel(async () => {
    restarting = postgres.restart(1500);
    await expect.poll(() => postgres.query("SELECT 1").catch(() => "down"), { timeout: 20_000 }).toBe("down");
    return "Still here";
  });
  expect((await new Agent({ model, store }).run("Hi", { thread: "t" })).text).toBe("Still here");
  await restarting;
  expect((await store.list())[0].status).toBe("done");
});

test("a failure names its cause, and never the password", async () => {
  await postgres.query("CREATE DATABASE latin TEMPLATE template0 ENCODING LATIN1");
  await postgres.query("SET password_encryption = 'scram-sha-256'; CREATE USER ada PASSWORD 'x'");
  const failures = {
    "refused the user or the password": postgres.url.replace(PASSWORD, `${PASSWORD}x`),
    "does not exist": `${postgres.url}-none`,
    "cannot be reached": postgres.url.replace(/:\d+\//, ":1/"),
    "does not let this user": `${postgres.url}?options=-csearch_path%3Dnone`,
    "Is its variable set": undefined,
    "no quotes or prefix": `jdbc:${postgres.url}`,
    "No password was given": postgres.url.replace(`victor:${PASSWORD}`, "ada"),
    "as %23": postgres.url.replace(PASSWORD, `a@${PASSWORD}#b`),
    "%2F": postgres.url.replace(PASSWORD, `1/${PASSWORD}`),
    'not "sslMode"': `${postgres.url}?sslMode=verify-full`,
    "Its sslmode is one of": `${postgres.url}?sslmode=requre`,
    "a number of milliseconds": `${postgres.url}?statement_timeout=30s`,
    "Its schema is not empty": `${postgres.url}?schema=`,
    "needs TLS": `${postgres.url}?channel_binding=require`,
    "encoding is UTF8": postgres.url.replace(/postgres$/, "latin"),
  };
  for (const [cause, url] of Object.entries(failures)) {
    const { message } = await openStore(url).catch((error) => error);
    expect([message, message]).toEqual([
      expect.stringContaining(cause),
      expect.not.stringContaining(PASSWORD),
    ]);
  }
  const { records } = await open(await postgres.newSchema());
  await expect(
    records.write("n", [
      [
        range(200)
          .map(() => crypto.randomUUID())
          .join(),
        1,
      ],
    ]),
  ).rejects.toThrow("2,600 bytes");
});

test("an address may name a schema, and one to listen on has to lead to the same tables", async () => {
  const { url, pooled } = await postgres.newDatabase();
  await postgres.query('CREATE SCHEMA "Our Agents"', url);
  const inSchema = ` ${url}?schema=Our%20Agents&connect_timeout=9&channel_binding=prefer\n`;
  await (await open(url)).records.write("n", [["a", 1]]);
  expect(await (await open(inSchema)).records.list("n")).toEqual([]);

  await (await openStore(pooled, { listenUrl: url })).close();
  await expect(openStore(pooled, { listenUrl: inSchema })).rejects.toThrow("another database or schema");
  await expect(openStore(pooled, { listenUrl: url.replace(PASSWORD, "x") })).rejects.toThrow(
    /to listen on.*refused the user/,
  );
});

test("the command makes no file of a mistyped address, prints no password, and guesses no thread", async () => {
  const { victor, model, root } = await project([calls("write_file", { path: "a.txt", content: "a" })]);
  const url = await postgres.newSchema();
  for (const VICTOR_DB of [
    `"${url}"`,
    `jdbc:${url}`,
    url.replace("://", "+psycopg2://"),
    "host=h password=p",
    url.replace("://", "//"),
    url.replace("postgres://", ""),
    `VICTOR_DB=${url}`,
  ])
    expect(await victor(["sessions", "list"], "", { VICTOR_DB })).toMatchObject({ code: 2 });
  await expect(openFileStore(url)).rejects.toThrow("victor-edge/postgres");
  expect(readdirSync(root)).toEqual([]);

  const paused = await victor(["run", "Write", "--db", url, "--harness=off", ...model]);
  expect([paused.code, paused.stderr.includes(PASSWORD)]).toEqual([3, false]);
  for (const words of [["run", "-c", "More"], ["undo"]])
    expect((await victor(words, "", { VICTOR_DB: url })).stderr).toContain("name the thread");
});

test("a SQLite file of format 1 moves in whole, and its threads go on", async () => {
  const golden = (name) => readFileSync(new URL(`../golden/format-1/${name}`, import.meta.url));
  const { victor, read } = await project([], { "old.db": golden("threads.sqlite") });
  const VICTOR_DB = await postgres.newSchema();
  await victor(["backup", "--db", "old.db", "old.backup"]);
  // A restore that fails leaves the database empty.
  expect((await victor(["restore"], read("old.backup").slice(0, -50), { VICTOR_DB })).stderr).toContain(
    "Nothing was restored",
  );
  expect((await victor(["restore", "old.backup"], "", { VICTOR_DB })).code).toBe(0);
  await victor(["backup", "--db", VICTOR_DB, "new.backup"]);
  expect(read("new.backup")).toBe(read("old.backup"));
  const { stdout, stderr } = await victor(
    ["doctor", "--model", "openai-compatible:x", "--base-url", "http://127.0.0.1:1"],
    "",
    { VICTOR_DB },
  );
  expect([stdout + stderr, stdout]).toEqual([
    expect.not.stringContaining(PASSWORD),
    expect.stringContaining("3 in postgres://127.0.0.1"),
  ]);

  const store = await open(VICTOR_DB);
  for (const thread of ["agent", "graph", "team"])
    expect(await exportThread(store, thread)).toBe(`${golden(`${thread}.jsonl`)}`);
  const { agent } = await programsOn(store);
  expect((await agent.resume("agent", approval(await agent.state("agent")))).status).toBe("done");
});

test("a Worker keeps its threads there", async () => {
  // As Wrangler does, it gives the driver's `require` the runtime's own modules.
  const js = 'import { createRequire } from "node:module"; const require = createRequire("/worker.js");';
  const worker = await startWorker(new URL("worker.fixture.ts", import.meta.url), {
    flags: ["nodejs_compat"],
    variables: { DATABASE: (await postgres.newDatabase()).pooled },
    build: { external: ["cloudflare:*", "node:*", "pg-native", ...builtinModules], banner: { js } },
  });
  onTestFinished(() => worker.stop());
  await worker.json("/threads/t/runs", { input: "One" });
  expect((await worker.json("/threads/t/runs", { input: "Two" })).text).toBe("Message 3");
});
