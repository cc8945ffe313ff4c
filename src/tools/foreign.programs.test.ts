import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport, McpServer } from "@modelcontextprotocol/server";
import { expect, test } from "vitest";
import * as z from "zod";
import { seldom } from "../../scripts/seldom/install.mjs";
import { fromMcp, mcpBridge } from "../adapters/mcp/index.js";
import { callerOf } from "./caller.fixture.js";
import { fromAiSdk, fromLangChain } from "./index.js";

const doubled = z.object({ n: z.number().transform((n) => n * 2) });
const PLAIN = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };

test("LangChain's tools run as they are", async () => {
  const { tool } = await import(seldom("@langchain/core/dist/tools/index.js"));
  const { toJsonSchema } = await import(seldom("@langchain/core/dist/utils/json_schema.js"));
  const tools = [
    tool(({ n }) => `got ${n}`, { name: "zod", description: "", schema: doubled }),
    tool(({ n }) => `got ${n}`, { name: "plain", description: "", schema: PLAIN }),
    tool((text) => `got ${text}`, { name: "text", description: "", schema: z.string() }),
  ];
  const { call } = callerOf([
    ...fromLangChain(tools.slice(0, 2)),
    ...fromLangChain(tools.slice(2), { toJsonSchema }),
  ]);
  expect(() => fromLangChain(tools)).toThrow(/"text", pass toJsonSchema/);
  expect([
    await call("zod", { n: 2 }),
    await call("plain", { n: "2" }),
    await call("text", { input: "a" }),
  ]).toEqual(["got 4", "got 2", "got a"]);
  expect(await call("plain", {})).toMatch(/^error/);
});

test("the AI SDK's tools run as they are, approvals and streams too", async () => {
  const { tool, jsonSchema } = await import(seldom("ai/dist/index.js"));
  const { call, approve } = callerOf(
    fromAiSdk({
      zod: tool({ inputSchema: doubled, needsApproval: async ({ n }) => n > 9, execute: ({ n }) => ({ n }) }),
      stream: tool({
        inputSchema: jsonSchema(PLAIN),
        async *execute({ n }) {
          yield "working";
          yield `got ${n}`;
        },
      }),
    }),
  );
  expect([
    await call("zod", { n: 2 }),
    await approve("zod", { n: 5 }),
    await call("stream", { n: 1 }),
  ]).toEqual(['{"n":4}', '{"n":10}', "got 1"]);
  expect(() => fromAiSdk({ ask: tool({ inputSchema: doubled }) })).toThrow(/no execute/);
});

test("an MCP server's tools are called one by one, or through the bridge", async () => {
  const server = new McpServer({ name: "sea", version: "1" });
  server.registerTool(
    "tide.at",
    { description: "The tide. In metres.", inputSchema: z.object({ n: z.number() }) },
    ({ n }) => ({ content: [{ type: "text", text: `tide ${n}` }], isError: n < 0 }),
  );
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: "test", version: "1" });
  await Promise.all([server.connect(far), client.connect(near)]);

  const { call } = callerOf([
    ...(await fromMcp(client, { prefix: "sea", needsApproval: false })),
    mcpBridge(client, { needsApproval: false }),
  ]);
  expect([await call("sea_tide_at", { n: 2 }), await call("sea_tide_at", { n: -1 })]).toEqual([
    "tide 2",
    "error: tide -1",
  ]);
  expect([await call("mcp"), await call("mcp", { name: "tide.at", arguments: { n: 3 } })]).toEqual([
    "tide.at: The tide.",
    "tide 3",
  ]);
  await client.close();
});
