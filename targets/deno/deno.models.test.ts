import { expect, onTestFinished, test } from "vitest";
import { startLlamaCpp } from "../node/models/servers.fixture.js";
import { REAL_ANSWER } from "../suite/host.fixture.js";
import { scriptProject } from "../suite/script.fixture.js";
import { deno } from "./deno.fixture.js";

const project = await scriptProject(new URL("script.fixture.ts", import.meta.url));

test("an agent in Deno completes a tool call on llama.cpp, with only that host allowed", async () => {
  const { baseURL, stop } = await startLlamaCpp();
  onTestFinished(stop);
  const command = deno(`--allow-net=${new URL(baseURL).host}`, "ask", "builtin", ":memory:", baseURL);
  expect(await project.run(command)).toEqual(REAL_ANSWER);
});
