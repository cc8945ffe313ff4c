import { text } from "node:stream/consumers";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { braveSearch, searxng } from "../index.js";
import { toolsOn } from "../tools.fixture.js";
import { redirect, site } from "./site.fixture.js";

/** A network in which nothing is ever sent. */
function pretend(answer = () => new Response("fine"), options = {}) {
  const sent = [];
  const fetch = async (url, init) => sent.push({ url, ...init }) && answer(url);
  const resolve = async (host) =>
    ({ "inside.test": ["93.184.216.34", "10.1.2.3"], localhost: ["::1"] })[host] ?? ["93.184.216.34"];
  return { sent, ...toolsOn({}, { fetch, resolve, ...options }) };
}

test("a private address is refused in every spelling", async () => {
  const { call, sent } = pretend();
  const hosts =
    "localhost LOCALHOST. 127.1 2130706433 0x7f.0.0.1 0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 [::1] [::] [::ffff:10.0.0.1] [::10.0.0.1] [fe80::1] [fd00::1] [64:ff9b::a00:1] inside.test";
  for (const host of hosts.split(" "))
    expect(await call("web_fetch", { url: `http://${host}/` }), host).toMatch(/private network/);
  for (const url of ["file:///etc/hosts", "data:,x", "https://a:b@public.test/"])
    expect(await call("web_fetch", { url })).toMatch(/^error/);
  expect(sent).toEqual([]);
  expect(await call("web_fetch", { url: "public.test/a" })).toBe("fine");
  expect(
    await pretend(undefined, { allowPrivate: ["10.0.0.0/8"] }).call("web_fetch", { url: "inside.test" }),
  ).toBe("fine");
});

test("each redirect is checked, and headers stay with their origin", async () => {
  const to = {
    "https://a.test/in": "http://inside.test/",
    "https://a.test/out": "https://b.test/",
    "https://a.test/loop": "/loop",
  };
  const { call, sent } = pretend((url) =>
    to[url] ? new Response(null, { status: 302, headers: { location: to[url] } }) : new Response("fine"),
  );
  expect(await call("web_fetch", { url: "https://a.test/in" })).toMatch(
    /inside.test is on a private network/,
  );
  await call("http_request", {
    method: "POST",
    url: "https://a.test/out",
    headers: { authorization: "k" },
    body: "x",
  });
  expect(sent.slice(1).map(({ method, headers, body }) => [method, headers.authorization, body])).toEqual([
    ["POST", "k", "x"],
    ["GET", undefined, undefined],
  ]);
  expect(await call("web_fetch", { url: "https://a.test/loop" })).toMatch(/more than 5 times/);
});

test("a page becomes Markdown, from the very address that was checked", async () => {
  const html =
    '<title>T</title><nav>Menu</nav><script>code()</script><h1>Tides</h1><p>See <a href="more">more</a>.</p>';
  const { port } = await site({
    "/docs/a": html,
    "/old": redirect("/docs/a"),
    "/latin": (response) =>
      response.writeHead(200, { "content-type": "text/plain; charset=ISO-8859-1" }).end(Buffer.from([0xe9])),
    "/echo": async (response, request) =>
      response.writeHead(201).end(`${request.method} ${await text(request)}`),
    "/image": (response) => response.writeHead(200, { "content-type": "image/png" }).end("x"),
  });
  const url = `http://pinned.test:${port}`;
  const { call } = toolsOn({}, { resolve: async () => ["127.0.0.1"], allowPrivate: [`pinned.test:${port}`] });
  expect(await call("web_fetch", { url: `${url}/old` })).toBe(
    `T\n\n# Tides\n\nSee [more](${url}/docs/more).`,
  );
  expect(await call("web_fetch", { url: `${url}/latin` })).toBe("é");
  expect(await call("web_fetch", { url: `${url}/none` })).toBe("error: HTTP 404. Not here");
  expect(await call("web_fetch", { url: `${url}/image` })).toMatch(/image\/png, which is not text/);
  expect(await call("http_request", { method: "PUT", url: `${url}/echo`, body: "é" })).toBe(
    "HTTP 201\nPUT é",
  );
});

test("size and time are capped", async () => {
  const endless = (response) =>
    response.on("drain", () => response.write("x".repeat(1e5))).write("x".repeat(1e5));
  const { url, host } = await site({ "/endless": endless, "/slow": (response) => response.write("x") });
  expect(await toolsOn({}, { allowPrivate: [host] }).call("web_fetch", { url: `${url}/endless` })).toMatch(
    /x\n\[4996000 more characters. Use offset 4000.\]\n\[Only the first 5 MB/,
  );
  expect(
    await toolsOn({}, { allowPrivate: [host], timeoutMs: 100 }).call("web_fetch", { url: `${url}/slow` }),
  ).toBe("error: There was no whole answer in 0.1 s.");
});

test("the time limit outlasts a garbage collection", async () => {
  setFlagsFromString("--expose-gc");
  const never = () => new Promise(() => setTimeout(runInNewContext("gc")));
  expect(await pretend(never, { timeoutMs: 100 }).call("web_fetch", { url: "a.test" })).toBe(
    "error: There was no whole answer in 0.1 s.",
  );
});

test("a search goes to the configured engine", async () => {
  const hit = { title: "Tides", url: "https://a.test", content: "High", description: "High" };
  for (const searchEngine of [searxng("http://search.test/"), braveSearch("key")]) {
    const { call, sent } = pretend(() => Response.json({ results: [hit], web: { results: [hit] } }), {
      searchEngine,
    });
    expect(await call("web_search", { query: "a&b" })).toBe("Tides\nhttps://a.test\nHigh");
    expect(new URL(sent[0].url).searchParams.get("q")).toBe("a&b");
  }
});

test("Jira, Slack and Teams get text as text, and a key never comes back", async () => {
  const accounts = {
    jira: { baseURL: "https://j.test", email: "a@example.com", token: "t0ken" },
    slack: { token: "t0ken" },
    teams: { webhookURL: "https://t.test/hook" },
  };
  const issue = { key: "A-1", fields: { summary: "Leak", status: { name: "Open" }, description: "Drips" } };
  const matches = [{ text: "hi", ts: "1.2", username: "bot", channel: { name: "ops" } }];
  const { call, sent } = pretend(
    () => Response.json({ ok: true, ts: "1.2", key: "A-2", issues: [issue], messages: { matches } }),
    accounts,
  );
  const last = () => [sent.at(-1).method, sent.at(-1).url, JSON.parse(sent.at(-1).body)];

  expect(await call("jira_search", { jql: "key = A-1" })).toBe("A-1 [Open] Leak (unassigned)\nDrips");
  expect(await call("jira_change", { action: "create", key: "A", summary: "New" })).toBe("Created A-2.");
  await call("jira_change", { action: "update", key: "A-1", text: "x" });
  expect(last()).toEqual(["PUT", "https://j.test/rest/api/2/issue/A-1", { fields: { description: "x" } }]);
  expect(await call("jira_change", { action: "comment", key: "../user", text: "x" })).toMatch(/^error/);
  expect(await call("slack_search", { query: "hi" })).toBe("#ops 1.2 bot: hi");
  await call("slack_send", { channel: "ops", text: "<!channel>" });
  expect(last()[2].text).toBe("&lt;!channel&gt;");
  await call("teams_send", { text: "**hi**" });
  expect(last()[2].attachments[0].content.body[0].inlines).toEqual([{ type: "TextRun", text: "**hi**" }]);

  const refusing = pretend(() => new Response("Bad token t0ken", { status: 401 }), accounts);
  expect(await refusing.call("slack_search", { query: "hi" })).toBe(
    "error: Slack answered HTTP 401. Bad token [key]",
  );
});
