import { expect, test } from "vitest";
import { Agent, START, StateGraph } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { createApp } from "./index.js";

function served() {
  const model = scriptedModel(() => "Paid");
  const agent = new Agent({ model });
  const echo = new StateGraph()
    .addNode("a", () => ({}))
    .addEdge(START, "a")
    .compile({ store: agent.store });
  const app = createApp({ agent, workflows: { echo } });
  return { model, send: (path, body, method = "POST") => app.request(path, { method, body }) };
}

test("a long id in an input keeps its digits", async () => {
  const response = await served().send("/workflows/echo/runs", '{"input": {"id": 1234567890123456789}}');
  expect((await response.json()).state).toEqual({ id: "1234567890123456789" });
});

test("a retry with a key and no thread runs once", async () => {
  const { model, send } = served();
  for (const _ of "ab")
    expect((await send("/agents/default/runs", '{"input": "Pay", "key": "k"}')).status).toBe(200);
  expect(model.requests).toHaveLength(1);
});

test("a misspelt owner in the query is refused", async () => {
  const response = await served().send("/threads/t?ownr=ana", undefined, "DELETE");
  expect([response.status, await response.text()]).toEqual([400, expect.stringContaining("owner")]);
});
