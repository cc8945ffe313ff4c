import { expect, onTestFinished, test } from "vitest";
import { visit } from "../../src/adapters/http/app.fixture.js";
import { connectMcp } from "../../src/adapters/mcp/index.js";
import { startWorker } from "./workerd.fixture.js";

test("the app serves from a Worker on D1", async () => {
  const worker = await startWorker(new URL("server.fixture.ts", import.meta.url), { databases: ["DB"] });
  onTestFinished(worker.stop);
  expect(await visit(worker.request)).toEqual(["Result: Paid Ada", "aborted"]);

  const { tools, close } = await connectMcp({
    mcpServers: { w: { url: new URL("/mcp", (await worker.request("/health")).url).href } },
  });
  expect(
    await tools[0]
      .execute({ task: "Hi" }, { signal: new AbortController().signal, isLocalOnly: () => false })
      .finally(close),
  ).toBe("Message 1");
});
