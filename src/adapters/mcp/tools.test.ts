import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { Agent, tool } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { callerOf } from "../../tools/caller.fixture.js";
import { connectMcp, fromMcp, mcpBridge, mcpServer } from "./index.js";
import { connected, says, sessionServer, toolNamed, URL_OF_SERVER } from "./server.fixture.js";

const PICTURE = { type: "image", mediaType: "image/png", data: "iVBORw0KGgo=" };
const IMAGE = { type: "image", mimeType: "image/png", data: PICTURE.data };

async function clientOf(execute) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: "test", version: "1" });
  const server = mcpServer({ tools: [tool({ name: "look", description: "", execute })] })();
  await Promise.all([server.connect(far), client.connect(near)]);
  onTestFinished(() => client.close());
  return client;
}

// https://modelcontextprotocol.io/specification/2025-11-25/server/tools#tool-result
test.each([
  [{ ...says("Two boats."), structuredContent: { boats: ["Tern"] } }, 'Two boats.\n{"boats":["Tern"]}'],
  [{ ...says('{ "b": 2, "a": 1 }'), structuredContent: { a: 1, b: 2 } }, '{ "b": 2, "a": 1 }'],
  [{ ...says("High"), structuredContent: { result: "High" } }, "High"],
  [{ content: [], structuredContent: { a: 1 } }, '{"a":1}'],
  [{ ...says("No."), structuredContent: { code: 7 }, isError: true }, 'error: No.\n{"code":7}'],
  [
    { content: [{ ...IMAGE, mimeType: "image/tiff" }] },
    "[The image is left out, since its type is image/tiff.]",
  ],
])("the model is shown all of a result, once (%#)", async (result, shown) => {
  const { call } = await connected(sessionServer(undefined, () => result).fetch);
  expect(await call("sea_act")).toBe(shown);
});

test("a picture goes from our server, through our client, to the model", async () => {
  const client = await clientOf(() => ["The bay", PICTURE]);
  expect((await client.callTool({ name: "look", arguments: {} })).content).toEqual([
    ...says("The bay").content,
    IMAGE,
  ]);
  const model = scriptedModel([{ calls: [{ name: "look", args: {} }] }, "Done."]);
  await new Agent({ model, tools: await fromMcp(client, { needsApproval: false }) }).run("Look.");
  expect(model.requests[1].messages.at(-1).parts.at(-1)).toMatchObject(PICTURE);
});

test("a picture's bytes are not repeated as text", async () => {
  const result = { content: [IMAGE], structuredContent: { width: 1, png: IMAGE.data } };
  const { run } = await connected(sessionServer(undefined, () => result).fetch);
  expect(await run("sea_act")).toEqual([PICTURE, '{"width":1,"png":"[attachment]"}']);
});

// A schema may name its own draft: https://modelcontextprotocol.io/specification/2025-11-25/basic#json-schema-usage
test.each([
  [{ type: "integer", minimum: 0, exclusiveMinimum: true }, 1, 0],
  [{ type: "integer", maximum: 5, exclusiveMaximum: false }, 5, 6],
  [{ type: "object", properties: { a: { type: "string", required: true } } }, { a: "" }, {}],
  [{ type: "array", items: [{ type: "string" }], additionalItems: false }, ["a"], ["a", "b"]],
  [{ type: "object", dependencies: { a: ["b"] } }, { a: 1, b: 1 }, { a: 1 }],
  [{ type: "string", nullable: true }, null, {}],
  [{ type: "string", pattern: "^\\d\\-[a\\-z\\_]\\:$" }, "1--:", "1-b:"],
  [{ type: "string", pattern: "(?P<word>\\w+)\\Z" }, "tide", {}],
  [{ type: "object", patternProperties: { "^x\\-": { type: "number" } } }, { "x-a": 1 }, { "x-a": "" }],
  [{ const: { id: "a", nullable: true } }, { id: "a", nullable: true }, {}],
])("an older or looser schema works, for input and output (%#)", async (id, good, bad) => {
  const schema = { $schema: "http://json-schema.org/draft-04/schema#", type: "object", properties: { id } };
  const server = sessionServer([{ name: "act", inputSchema: schema, outputSchema: schema }], (params) => ({
    content: [],
    structuredContent: params.arguments,
  }));
  const { call } = await connected(server.fetch);
  expect(await call("sea_act", { id: good })).toBe(JSON.stringify({ id: good }));
  expect(await call("sea_act", { id: bad })).toMatch(/^error: Invalid arguments/);
  expect(server.calls).toHaveLength(1);
});

// Names may have 128 characters and dots: https://modelcontextprotocol.io/specification/2025-11-25/server/tools#tool-names
test("names stay apart, within and between servers, in any order", async () => {
  const names = ["a.b", "a_b", "b", `${"x".repeat(100)}1`, `${"x".repeat(100)}2`];
  async function reached(listed) {
    const { fetch } = sessionServer(
      listed.map((name) => toolNamed(name)),
      ({ name }) => says(name),
    );
    const mcpServers = { s: { url: URL_OF_SERVER }, s_a: { url: URL_OF_SERVER } };
    const { tools, close } = await connectMcp({ mcpServers }, { fetch, needsApproval: false });
    onTestFinished(close);
    const pairs = tools.map(async ({ name }) => [name, await callerOf(tools).call(name)]);
    return Object.fromEntries(await Promise.all(pairs));
  }
  const byName = await reached(names);
  expect(Object.values(byName)).toEqual([...names, ...names]);
  expect(byName.s_b).toBe("b");
  expect(await reached([...names].reverse())).toEqual(byName);
});

test.each([
  [{}, {}, true],
  [{}, { needsApproval: false }, false],
  [{}, { effects: ["read"] }, false],
  [{}, { effects: ["read", "network"] }, true],
  [{ url: "http://127.0.0.1:1/mcp" }, {}, false],
  [{ url: "http://127.0.0.1:1/mcp" }, { needsApproval: true }, true],
])("with %j and %j, a call asks first: %s", async (settings, options, asks) => {
  const server = sessionServer();
  const { preview } = await connected(server.fetch, settings, { needsApproval: undefined, ...options });
  expect([!!(await preview("sea_act", {})), server.calls.length]).toEqual([asks, asks ? 0 : 1]);
});

test("the tools of an SDK client ask first, and the bridge asks for a call alone", async () => {
  const client = await clientOf(() => "Seen");
  const { preview } = callerOf([...(await fromMcp(client)), mcpBridge(client)]);
  expect(await preview("look", {})).toBeDefined();
  expect(await preview("mcp", { name: "look", arguments: {} })).toBeDefined();
  expect(await preview("mcp", {})).toBeUndefined();
});

test.each([
  [{}, { effects: ["read"] }, 0],
  [{}, { needsApproval: true }, 0],
  [{ local: true }, {}, 1],
])(
  "a local-only thread calls only a server that is said to be local (%#)",
  async (settings, options, calls) => {
    const server = sessionServer();
    const { tools } = await connected(server.fetch, settings, options);
    const diary = tool({ name: "diary", description: "", localOnly: true, execute: () => "Private" });
    const steps = ["diary", "sea_act"].map((name) => ({ calls: [{ name, args: {} }] }));
    const model = Object.assign(scriptedModel([...steps, "Done."]), { local: true });
    const { status } = await new Agent({ model, tools: [diary, ...tools] }).run("Go.");
    expect([status, server.calls.length]).toEqual(["done", calls]);
    expect(model.requests[2].messages.at(-1).parts[0].text).toMatch(calls ? "ok" : "local-only");
  },
);
