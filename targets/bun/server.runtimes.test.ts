import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { example, installed } from "../../examples/installed.fixture.js";
import { framesOf, STREAM, visit } from "../../src/adapters/http/app.fixture.js";
import { freePort } from "../suite/listen.fixture.js";
import { scriptProject } from "../suite/script.fixture.js";
import { BUN_ENV, BUN_MAIN } from "./bun.fixture.js";

const project = await scriptProject(new URL("server.fixture.ts", import.meta.url));

function start(cwd, env = {}) {
  const [program, ...args] = BUN_MAIN;
  const child = spawn(program, args, {
    cwd,
    env: { ...BUN_ENV, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(child, "exit");
  onTestFinished(async () => {
    child.kill();
    await ended;
  });
  return child;
}

const requestTo = (origin) => (path, body, init) =>
  fetch(origin + path, { ...(body && { method: "POST", body: JSON.stringify(body) }), ...init });
const serve = async () => JSON.parse(await once(start(project.folder).stdout, "data")).map(requestTo);

test("the app serves from Bun", async () => {
  const [request] = await serve();
  expect(await visit(request)).toEqual(["Result: Paid Ada", "aborted"]);
});

test("a reply may take longer than Bun lets a connection be silent", async () => {
  const [, request] = await serve();
  const [whole, streamed] = await Promise.all([
    request("/threads/a/runs", { input: "Hi" }).then((response) => response.json()),
    request("/threads/b/runs", { input: "Hi" }, { headers: STREAM }).then((response) => response.text()),
  ]);
  expect([whole.text, framesOf(streamed).at(-1).result.text]).toEqual(["At last", "At last"]);
});

test("the guide's example serves from the installed package", async () => {
  const [app, port] = [installed(), await freePort()];
  writeFileSync(join(app, "main.js"), example("guides/bun", "createApp"));
  start(app, { PORT: `${port}` });
  const listThreads = async () => (await fetch(`http://127.0.0.1:${port}/threads`)).json();
  await expect.poll(listThreads, { timeout: 60_000 }).toMatchObject({ threads: [] });
});
