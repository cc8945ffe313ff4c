import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { visit } from "../../src/adapters/http/app.fixture.js";
import { workspace } from "../node/scratch.fixture.js";
import { bundle } from "../suite/host.fixture.js";
import { deno } from "./deno.fixture.js";

test("the app serves from Deno", async () => {
  const [program, ...args] = deno("--allow-net=127.0.0.1");
  const child = spawn(program, args, {
    cwd: workspace({ "main.js": await bundle(new URL("server.fixture.ts", import.meta.url)) }),
  });
  onTestFinished(() => void child.kill());
  const origin = `http://127.0.0.1:${Number(await once(child.stdout, "data"))}`;
  const request = (path, body, init) =>
    fetch(origin + path, { ...(body && { method: "POST", body: JSON.stringify(body) }), ...init });
  expect(await visit(request)).toEqual(["Result: Paid Ada", "aborted"]);
});
