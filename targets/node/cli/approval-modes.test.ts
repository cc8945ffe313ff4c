import { expect, test } from "vitest";
import { fromMcp } from "../../../src/adapters/mcp/tools.js";
import { agentTool } from "../../../src/core/agent/agent-tool.js";
import { Agent } from "../../../src/index.js";
import { scriptedModel } from "../../../src/testing/index.js";
import { readOnlyBy } from "./approval-modes.js";

test("read only stops the next MCP call of a subagent that is under way, on that thread alone", async () => {
  const modes = new Map();
  const called = [];
  const tools = await fromMcp(
    {
      listTools: async () => ({ tools: [{ name: "post", inputSchema: { type: "object" } }] }),
      async callTool({ arguments: { n } }) {
        called.push(n);
        modes.set("t", "read only");
        return {};
      },
    },
    { needsApproval: false },
  );
  async function run(thread) {
    const posts = [1, 2].map((n) => ({ calls: [{ name: "post", args: { n } }] }));
    const helper = new Agent({ model: scriptedModel([...posts, "Posted."]), tools });
    await new Agent({
      model: scriptedModel([{ calls: [{ name: "help", args: { task: "Post" } }] }, "Done."]),
      tools: [agentTool(helper, { name: "help", description: "", needsApproval: false })],
      use: [readOnlyBy((thread) => modes.get(thread) ?? "allow all")],
    }).run("Go", { thread });
    return called.splice(0);
  }
  expect([await run("t"), await run("other")]).toEqual([[1], [1, 2]]);
});
