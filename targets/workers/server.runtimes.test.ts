import { expect, onTestFinished, test, vi } from "vitest";
import { visit } from "../../src/adapters/http/app.fixture.js";
import { connectMcp } from "../../src/adapters/mcp/index.js";
import { connect } from "../../src/client.js";
import { SOON, saidIn } from "../../src/core/client/client.fixture.js";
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

test("on D1, a client follows a run that another isolate has", async () => {
  const worker = await startWorker(new URL("server.fixture.ts", import.meta.url), { databases: ["DB"] });
  onTestFinished(worker.stop);
  const [sender, follower] = [{}, { "another-isolate": "yes" }].map((headers) =>
    connect(worker.origin, { headers }).thread("t"),
  );
  onTestFinished(() => follower.close());
  await follower.load();
  await sender.send("Hi");
  const waiting = sender.send("Wait");
  await vi.waitFor(
    () =>
      expect([follower.view.status, saidIn(follower.view)]).toEqual(["running", ["Hi", "Message 1", "Wait"]]),
    SOON,
  );
  await sender.stop();
  await vi.waitFor(async () => expect(follower.view).toEqual(await waiting), SOON);
});
