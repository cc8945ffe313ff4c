import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { llamacpp } from "../../../src/adapters/providers/index.js";
import { memoryStore } from "../../../src/index.js";
import { project } from "../cli/cli.fixture.js";
import { embedded } from "../embedded/embedded.js";
import { prepareEmbedded } from "../embedded/prepare.js";
import { workspace } from "../scratch.fixture.js";
import { openStore } from "../store.js";
import { agentOn } from "./real-model.fixture.js";
import { modelFile, startLlamaCpp, TEST_MODEL } from "./servers.fixture.js";

const LONG = "one two three four ".repeat(64);
const run = (model, store, thread) =>
  agentOn(model, { store, maxOutputTokens: 2 }).run(`${thread} ${LONG}`, { thread });
/** A file that holds no token has only its header. */
const checkpointsIn = (folder) =>
  readdirSync(folder).filter((name) => statSync(join(folder, name)).size > 100);

test("the embedded model's checkpoint goes with its thread, saved or not, and also without the model", async () => {
  const file = await modelFile();
  await prepareEmbedded(TEST_MODEL);
  const folder = workspace();
  vi.stubEnv("VICTOR_CACHE", folder);
  onTestFinished(() => vi.unstubAllEnvs());
  const [model, store] = [embedded(file, { contextWindow: 512 }), memoryStore()];
  onTestFinished(() => model.close());

  await run(model, store, "a");
  await expect.poll(() => readdirSync(folder), { timeout: 30_000 }).toEqual([expect.stringMatching(/\.kv$/)]);
  expect(statSync(join(folder, readdirSync(folder)[0])).mode & 0o777).toBe(0o600);
  await store.delete("a");
  expect(readdirSync(folder)).toEqual([]);
  expect((await run(model, store, "a")).usage.cachedTokens).toBe(0);
  await store.delete("a");
  await model.close();
  expect(readdirSync(folder)).toEqual([]);

  const { root, victor } = await project();
  const threads = await openStore(join(root, ".victor/project.db"));
  await run(model, threads, "b");
  await threads.close().then(() => model.close());
  expect(readdirSync(folder)).toHaveLength(1);
  expect((await victor(["sessions", "delete", "b"], "", { VICTOR_CACHE: folder })).code).toBe(0);
  expect(readdirSync(folder)).toEqual([]);
});

test("llama.cpp overwrites a deleted thread's file: at once, for the command, or when it is back", async () => {
  const folder = workspace();
  const args = ["--slot-save-path", folder, "--cache-ram", "0"];
  let server = await startLlamaCpp({ args });
  onTestFinished(() => server.stop());
  const { baseURL } = server;
  const [model, store] = [llamacpp("any", { baseURL }), memoryStore()];

  await run(model, store, "a").then(() => model.close());
  expect(checkpointsIn(folder)).toHaveLength(1);
  await store.delete("a");
  await model.close();
  expect(checkpointsIn(folder)).toEqual([]);
  expect((await run(model, store, "a")).usage.cachedTokens).toBe(0);
  await store.delete("a");

  const { root, victor } = await project();
  const flags = ["--model", "llamacpp:any", "--base-url", baseURL];
  const threads = await openStore(join(root, ".victor/project.db"));
  onTestFinished(() => threads.close());
  for (const thread of "bc") await run(model, threads, thread).then(() => model.close());
  expect(checkpointsIn(folder)).toHaveLength(2);
  // With no input it only learns of the server.
  await victor(["chat", ...flags]);
  expect((await victor(["sessions", "delete", "b"])).stderr).toBe("Deleted b.\n");
  expect(checkpointsIn(folder)).toHaveLength(1);

  await server.stop();
  expect((await victor(["sessions", "delete", "c"])).stderr).toContain(`${baseURL} could not erase`);
  server = await startLlamaCpp({ args, port: Number(new URL(baseURL).port) });
  await agentOn(llamacpp("any", { baseURL }), { store: threads, maxOutputTokens: 2 }).run("Hi");
  expect(checkpointsIn(folder)).toEqual([]);
});
