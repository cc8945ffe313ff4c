import * as acp from "@agentclientprotocol/sdk";
import { expect, test } from "vitest";
import { call, counted, resultsIn } from "../../core/agent/agent.fixture.js";
import { Agent, agentTool } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { acpAgent } from "./agent.js";

const place = { cwd: "/", mcpServers: [] };

/** Lends an editor that allows everything, and notes what it is shown and asked. */
function withEditor(agent, work) {
  const [updates, permissions] = [[], []];
  return acp
    .client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", ({ params }) => {
      permissions.push(params.toolCall);
      return { outcome: { outcome: "selected", optionId: "allow" } };
    })
    .connectWith(
      acpAgent(async () => agent, "1"),
      async (connection) => {
        await connection.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION });
        const prompt = (sessionId, text) =>
          connection.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
        return work({ connection, prompt, updates, permissions });
      },
    );
}

test("a tool's question is shown as a message, and the next message answers it, also after a restart", async () => {
  const ask = counted({ name: "ask", execute: (_, ctx) => ctx.interrupt("Which seat?") });
  const agent = new Agent({ model: scriptedModel([call("ask"), "Booked."]), tools: [ask] });
  const sessionId = await withEditor(agent, async ({ connection, prompt, updates, permissions }) => {
    const { sessionId } = await connection.request("session/new", place);
    expect(await prompt(sessionId, "Book")).toEqual({ stopReason: "end_turn" });
    expect([permissions, updates.at(-1).content.text.trim()]).toEqual([[], "Which seat?"]);
    return sessionId;
  });
  await withEditor(agent, async ({ connection, prompt, updates }) => {
    await connection.request("session/load", { ...place, sessionId });
    expect(updates.at(-1).content.text.trim()).toBe("Which seat?");
    await prompt(sessionId, "4B");
  });
  const state = await agent.state(sessionId);
  expect([state.turns, state.text, resultsIn(state)]).toEqual([1, "Booked.", ["4B"]]);
});

test("a subagent's call is shown under an id of its own, which its permission names", async () => {
  const clerk = new Agent({
    model: scriptedModel([call("pay"), "Paid."]),
    tools: [counted({ name: "pay", needsApproval: true })],
  });
  const model = scriptedModel([call("clerk", { task: "Pay" }), "Done."]);
  const agent = new Agent({ model, tools: [agentTool(clerk, { name: "clerk", description: "" })] });
  await withEditor(agent, async ({ connection, prompt, updates, permissions }) => {
    await prompt((await connection.request("session/new", place)).sessionId, "Go");
    const [outer, inner] = updates.filter(({ sessionUpdate }) => sessionUpdate === "tool_call");
    expect(inner.toolCallId).not.toBe(outer.toolCallId);
    expect(permissions).toMatchObject([{ toolCallId: inner.toolCallId, title: "pay" }]);
  });
});
