import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { tool } from "../../index.js";
import { connectMcp, mcpHandler } from "./index.js";
import { connected, says, sessionServer, toolNamed, URL_OF_SERVER } from "./server.fixture.js";
import { serversIn } from "./settings.js";

function useFakeClock() {
  vi.useFakeTimers({
    toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval"],
    shouldAdvanceTime: true,
  });
  onTestFinished(() => void vi.useRealTimers());
}

// https://modelcontextprotocol.io/specification/2025-11-25/basic/lifecycle#timeouts
test.each([
  [3, /^Built/],
  [61, /did not end within 3600 seconds/],
])(
  "our server's progress keeps our client's call alive, for up to an hour: %i minutes",
  async (minutes, words) => {
    useFakeClock();
    let finish;
    const execute = () => new Promise((resolve) => (finish = resolve));
    const handler = mcpHandler({ tools: [tool({ name: "build", description: "", execute })] });
    const { run } = await connected((...args) => handler(new Request(...args), {}));
    const result = run("sea_build").catch(({ message }) => message);
    await vi.waitUntil(() => finish);
    await vi.advanceTimersByTimeAsync(minutes * 60_000);
    finish("Built.");
    expect(await result).toMatch(words);
  },
);

test("a silent call ends after the server's timeout", async () => {
  useFakeClock();
  const server = sessionServer(undefined, () => new Promise(() => {}));
  const { run } = await connected(server.fetch, { timeout: 120 });
  let problem = "";
  run("sea_act").catch(({ message }) => (problem = message));
  await vi.waitUntil(() => server.calls.length);
  await vi.advanceTimersByTimeAsync(90_000);
  expect(problem).toBe("");
  await vi.advanceTimersByTimeAsync(40_000);
  expect(problem).toContain('"timeout" setting');
});

// https://modelcontextprotocol.io/specification/2026-07-28/basic/versioning
test("a server that takes only 2026-07-28 is used", async () => {
  const handler = createMcpHandler(
    () => {
      const server = new McpServer({ name: "new", version: "1" });
      server.registerTool("act", {}, () => says("ok"));
      return server;
    },
    { legacy: "reject" },
  );
  const versions = new Set();
  const { call } = await connected((url, init) => {
    versions.add(init.headers.get("mcp-protocol-version"));
    return handler.fetch(new Request(url, init));
  });
  expect([await call("sea_act"), ...versions]).toEqual(["ok", "2026-07-28"]);
});

test("an older server that fails on the question of versions is used", async () => {
  const { fetch } = sessionServer();
  const { call } = await connected((url, init) =>
    init.body?.includes("server/discover") ? new Response("Oops", { status: 500 }) : fetch(url, init),
  );
  expect(await call("sea_act")).toBe("ok");
});

// https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#backwards-compatibility
test.each([{ type: "sse" }, {}])("a server of the HTTP+SSE transport is used, with %j", async (settings) => {
  const inner = sessionServer();
  let events;
  const send = (event, data) =>
    events.enqueue(new TextEncoder().encode(`event: ${event}\ndata: ${data}\n\n`));
  const { call } = await connected(async (url, init) => {
    if (init.method !== "POST") {
      const body = new ReadableStream({ start: (controller) => (events = controller) });
      send("endpoint", "/messages");
      return new Response(body, { headers: { "content-type": "text/event-stream" } });
    }
    if (`${url}` === URL_OF_SERVER) return new Response(null, { status: 405 });
    const reply = await (await inner.fetch(url, { ...init, headers: { "mcp-session-id": "s1" } })).text();
    if (reply) send("message", reply);
    return new Response(null, { status: 202 });
  }, settings);
  expect(await call("sea_act")).toBe("ok");
});

// https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#session-management
test("calls that meet a 404 share one new session and run once, and closing ends it", async () => {
  const server = sessionServer();
  const { run, close } = await connected(server.fetch);
  server.sessions.clear();
  expect(await Promise.all([run("sea_act"), run("sea_act"), run("sea_act")])).toEqual(["ok", "ok", "ok"]);
  await close();
  expect([server.opened(), server.calls.length, server.sessions.size]).toEqual([2, 3, 0]);
});

test.each([
  [404, 2],
  [500, 1],
])("a call that always gets a %i is sent %i times", async (status, times) => {
  const server = sessionServer(undefined, () => new Response("No", { status }));
  const { call } = await connected(server.fetch);
  expect([await call("sea_act"), server.calls.length]).toEqual([expect.stringMatching(/^error/), times]);
});

test("a server that fails is named, and the others are used", async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const mcpServers = { gone: { command: "no-such-program-here" }, sea: { url: URL_OF_SERVER } };
  const { tools, close } = await connectMcp({ mcpServers }, { fetch: sessionServer().fetch });
  await close();
  expect(tools.map(({ name }) => name)).toEqual(["sea_act"]);
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/"gone" did not connect.*ENOENT/)]]);
});

test("a token that the server repeats is hidden", async () => {
  const headers = { Authorization: "Bearer tide-12345" };
  const server = sessionServer(undefined, ({ arguments: { status } }) =>
    status ? new Response("Bad tide-12345", { status }) : says("You are tide-12345"),
  );
  const { call } = await connected(
    (url, init) =>
      init.headers.get("authorization") === headers.Authorization
        ? server.fetch(url, init)
        : new Response(null, { status: 401 }),
    { headers },
  );
  expect(await call("sea_act")).toBe("You are [hidden]");
  expect(await call("sea_act", { status: 400 })).toMatch(/Bad \[hidden\]$/);
});

test("with no way to sign in, a 401 says what to do", async () => {
  await expect(connected(async () => new Response(null, { status: 401 }))).rejects.toThrow("`signIn`");
});

// https://geminicli.com/docs/tools/mcp-server and https://docs.cline.bot/mcp/configuring-mcp-servers
test.each([
  [{ disabledTools: ["drop"] }, ["sea_read"]],
  [{ includeTools: ["read", "drop"], excludeTools: ["drop"] }, ["sea_read"]],
  [{ tools: ["*"] }, ["sea_read", "sea_drop"]],
  [{ tools: [] }, []],
])("%j offers %j", async (settings, offered) => {
  const { fetch } = sessionServer([toolNamed("read"), toolNamed("drop")]);
  expect((await connected(fetch, settings)).names).toEqual(offered);
});

test("other clients' words are read", () => {
  const url = URL_OF_SERVER;
  const file = {
    mcp: { excluded: ["off"], servers: { c: { command: "c", env: { KEY: "$KEY", PRICE: "a$KEY" } } } },
    mcpServers: { a: { httpUrl: url, timeout: 30_000, headers: { auth: "Bearer $KEY" } }, off: { url } },
    servers: { b: { serverUrl: url, type: "streamableHttp", timeout: 30 } },
  };
  expect(serversIn(JSON.stringify(file), { KEY: "k" })).toEqual([
    { name: "a", url, timeout: 30_000, headers: { auth: "Bearer k" } },
    { name: "b", url, timeout: 30_000, type: "http" },
    { name: "c", command: "c", env: { KEY: "k", PRICE: "a$KEY" } },
  ]);
});

test.each([
  [{ servers: { a: { command: "a", env: { KEY: `\${input:key}` } } } }, "Only an editor"],
  [{ servers: { a: { url: URL_OF_SERVER, type: "ws" } } }, "a.type"],
  [{ servers: { a: { url: URL_OF_SERVER, httpUrl: "https://b.example" } } }, "twice"],
  [{ servers: { a: { url: URL_OF_SERVER, oauth: { tokenUrl: "" } } } }, "a.oauth.tokenUrl"],
  [{ servers: {}, disabledMcpServers: ["a"] }, "disabledMcpServers"],
])("what cannot be honoured is refused (%#)", (file, words) => {
  expect(() => serversIn(file, {})).toThrow(words);
});
