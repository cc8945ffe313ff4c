import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "@libsql/client";
import { describe, expect, test } from "vitest";
import { exportThread } from "../../src/index.js";
import { openStore } from "../node/store.js";
import { payingAgent } from "../suite/agents.fixture.js";
import { listen } from "../suite/listen.fixture.js";
import { scriptProject } from "../suite/script.fixture.js";
import { deno, FLAGS } from "./deno.fixture.js";

const project = await scriptProject(new URL("script.fixture.ts", import.meta.url));
const inProject = (path) => join(project.folder, path);
for (const folder of ["data", "work"]) mkdirSync(inProject(folder));

const run = (action, engine, ...args) => project.run(deno(FLAGS[engine], action, engine, ...args));

describe.each([
  ["libsql", "builtin"],
  ["builtin", "libsql"],
])("%s", (engine, other) => {
  const fileFor = (name) => `data/${engine} ${name} #1 %20.db`;

  test("leaves nothing of a deleted thread in the file", async () => {
    expect(await run("erase", engine, fileFor("erased"))).toEqual({ messages: 4 });
    const text = readFileSync(inProject(fileFor("erased")), "latin1");
    expect([text.includes("kept-58"), text.match(/gone-\d+/g)]).toEqual([true, null]);
  });

  test("finishes a run that was paused on Node and exported", async () => {
    const store = await openStore(inProject(fileFor("node")));
    const { thread } = await payingAgent(store, "Node").run("Pay", { metadata: { customer: "Ada" } });
    const result = await run("import", engine, fileFor("imported"), await exportThread(store, thread));
    expect(result).toMatchObject({ status: "done", thread, text: `Ada was paid in Deno on ${engine}` });
  });

  test(`pauses a run that ${other} finishes in the same file, and Node reads`, async () => {
    const file = fileFor("shared");
    expect(await run("pause", engine, file, "t")).toMatchObject({ status: "paused" });
    await run("approve", other, file, "t");
    const onNode = payingAgent(await openStore(inProject(file)), "Node");
    expect(await onNode.state("t")).toMatchObject({
      status: "done",
      text: `Ada was paid in Deno on ${other}`,
    });
  });

  test("leaves alone a file that is no database, and a newer database", async () => {
    const files = { store_unreadable: `data/${engine}.txt`, unsupported_format: `data/${engine}-newer.db` };
    writeFileSync(inProject(files.store_unreadable), "These are my notes.\n".repeat(100));
    await createClient({ url: `file:${inProject(files.unsupported_format)}` }).executeMultiple(
      "CREATE TABLE victor_migrations (version); INSERT INTO victor_migrations VALUES (99)",
    );
    for (const [code, file] of Object.entries(files)) {
      const before = readFileSync(inProject(file));
      expect(await run("count", engine, file)).toMatchObject({ code });
      expect(readFileSync(inProject(file))).toEqual(before);
    }
  });
});

test("both engines create and write one file at once, and lose nothing", async () => {
  const engines = ["libsql", "builtin", "libsql", "builtin"];
  expect(await Promise.all(engines.map((engine) => run("count", engine, "data/busy.db")))).toEqual([
    {},
    {},
    {},
    {},
  ]);
  expect(await (await openStore(inProject("data/busy.db"))).records.get("n", "k")).toBe(400);
});

test.each([
  ["", ":memory:"],
  ["--allow-read=alone.db --allow-write=alone.db", "alone.db"],
  [FLAGS.builtin, "data/new/folder/a.db"],
  [FLAGS.builtin, "file:data/url.db"],
])("builtin needs only %j for %s", async (flags, path) => {
  expect(await project.run(deno(flags, "count", "builtin", path))).toEqual({});
});

test("a model that Deno may not reach names the flag", async () => {
  const server = await listen((_, response) => response.end());
  const { message } = await project
    .run(deno("", "ask", "builtin", ":memory:", server.url))
    .finally(server.stop);
  expect(message).toContain("--allow-net");
});

describe.each(Object.entries(FLAGS))("the permissions of %s", (part, flags) => {
  const needed = flags.split(" ");

  test("are those in the docs", () => {
    expect(readFileSync(new URL("../../docs/guides/deno.md", import.meta.url), "utf8")).toContain(
      `\`${flags}\``,
    );
  });

  test.each(needed)("include %s, and the error names it", async (flag) => {
    const args = part === "files" || part === "shell" ? [part] : ["count", part, "data/refused.db"];
    const outcome = await project.run(deno(needed.filter((kept) => kept !== flag).join(" "), ...args));
    expect(outcome).toEqual({ code: "permission_denied", message: expect.stringContaining(flag) });
  });
});
