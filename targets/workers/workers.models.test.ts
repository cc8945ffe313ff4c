import { expect, onTestFinished, test } from "vitest";
import { startLlamaCpp } from "../node/models/servers.fixture.js";
import { REAL_ANSWER } from "../suite/host.fixture.js";
import { startWorker } from "./workerd.fixture.js";

test("an agent in workerd completes a tool call on llama.cpp", async () => {
  const { baseURL, stop } = await startLlamaCpp();
  onTestFinished(stop);
  const worker = await startWorker(new URL("stores.fixture.ts", import.meta.url), { databases: ["DB"] });
  onTestFinished(worker.stop);
  expect(await worker.json("/ask", { binding: "DB", baseURL })).toEqual(REAL_ANSWER);
});
