import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { Agent } from "../../../index.js";
import { ollama, openaiCompatible } from "../index.js";
import { DONE, event, generate, mockFetch, respond, says } from "../wire.fixture.js";

const baseURL = "http://server.test/v1";
const failureOf = (model) => generate(model).then(expect.unreachable, (error) => error);
const answering = (answer, options) =>
  openaiCompatible("m", { baseURL, fetch: async () => answer(), ...options });

async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { server, baseURL: `http://127.0.0.1:${server.address().port}/v1` };
}

// biome-ignore format: one case a line
test.each([
  [400, { error: { message: "request (9 tokens) exceeds the available context size" } }, "context_overflow", false, "context is full"],
  [400, { object: "error", message: "This model's maximum context length is 8" }, "context_overflow", false, "is 8"],
  [500, { error: "the input length exceeds the context length" }, "context_overflow", false, "input length"],
  [400, { error: { message: "Too many tokens", code: "context_length_exceeded" } }, "context_overflow", false, "Too many"],
  [404, { error: { message: "The model `m` does not exist." } }, "model_not_found", false, "model's name"],
  [404, "404 page not found", "endpoint_not_found", false, "/v1"],
  [404, { detail: "Not Found" }, "endpoint_not_found", false, "/v1"],
  [200, { error: "Unexpected endpoint or method. (POST /chat/completions)" }, "endpoint_not_found", false, "/v1"],
  [200, "<!doctype html><title>My app</title>", "endpoint_not_found", false, "/v1"],
  [400, { error: "m does not support tools" }, "tools_unsupported", false, "promptedTools"],
  [401, { error: { message: "Bad key" } }, "unauthorized", false, "API key"],
  [429, { error: { message: "Slow down" } }, "rate_limited", true, "Slow down"],
  [429, { error: { message: "Pay", code: "insufficient_quota" } }, "quota_exhausted", false, "Pay"],
  [503, { error: { message: "Loading model" } }, "model_failed", true, "Loading model"],
  [502, "<html>Bad Gateway</html>", "model_failed", true, "502"],
  [500, "", "model_failed", true, "500"],
  [422, { detail: [{ msg: "field required" }] }, "model_failed", false, "field required"],
  [200, { error: { message: "Out of memory", code: 500 } }, "stream_error", true, "Out of memory"],
])("status %i with %j", async (status, body, code, retryable, words) => {
  const answer = () =>
    typeof body === "string" ? respond([body], status, { "content-type": "text/html" }) : Response.json(body, { status });
  expect(await failureOf(answering(answer))).toMatchObject({ code, retryable, message: expect.stringContaining(words) });
});

test("Retry-After is read as seconds or as a date", async () => {
  const waitOf = async (value) =>
    (await failureOf(answering(() => respond([], 429, { "retry-after": value })))).retryAfterMs;
  expect(await waitOf("7")).toBe(7000);
  expect(await waitOf(new Date(Date.now() + 3_600_000).toUTCString())).toBeGreaterThan(3_000_000);
  expect(await waitOf(new Date(0).toUTCString())).toBe(0);
  expect(await waitOf("soon")).toBeUndefined();
});

test("no credential appears in an error", async () => {
  const options = {
    baseURL: `${baseURL}?key=hush-query`,
    apiKey: "hush-key",
    headers: { "X-Key": "hush-header" },
  };
  const echo = async (url, init) => respond([`${url} ${JSON.stringify(init.headers)}`], 401);
  const fail = async (url, init) => Promise.reject(new TypeError(`${url} ${JSON.stringify(init.headers)}`));
  for (const fetch of [echo, fail]) {
    const printed = inspect(await failureOf(openaiCompatible("m", { ...options, fetch })));
    expect(printed).toContain("key=***");
    expect(printed).not.toContain("hush");
  }
  for (const provider of [openaiCompatible, ollama]) {
    expect(() => provider("m", { baseURL: "http://me:hush@server.test" })).toThrow(
      /^(?!.*hush).*credentials/,
    );
  }
});

test.each([undefined, "", "localhost:8080", "ftp://server.test", "http://"])(
  "baseURL %j is refused",
  (baseURL) => {
    expect(() => openaiCompatible("m", { baseURL })).toThrow(/baseURL/);
  },
);

test.each([
  ["http://server.test/v1/", "http://server.test/v1/chat/completions"],
  [" http://server.test/v1/chat/completions/ ", "http://server.test/v1/chat/completions"],
  ["https://server.test/ai?version=2", "https://server.test/ai/chat/completions?version=2"],
])("baseURL %j gets one request", async (baseURL, url) => {
  const fetch = mockFetch(() => says("Hi"));
  await generate(openaiCompatible("m", { baseURL, fetch, apiKey: "k\n" }));
  expect(fetch.requests).toMatchObject([{ url, headers: { authorization: "Bearer k" } }]);
});

test("a server that is not running is named, with how to start it", async () => {
  const { server, baseURL } = await serve(() => {});
  await new Promise((resolve) => server.close(resolve));
  const error = await failureOf(ollama("m", { baseURL }));
  expect(error).toMatchObject({ code: "server_unreachable", retryable: true });
  expect(error.message).toMatch(/127\.0\.0\.1.*ECONNREFUSED.*ollama serve/);
});

test.each([
  ["before its headers", "timeout", () => {}],
  ["after its headers", "timeout", (response) => response.flushHeaders()],
  [
    "by resetting",
    "incomplete_reply",
    (response) => response.write(event({ content: "a" }), () => response.destroy()),
  ],
])("a server that stops %s is asked again", async (_, code, misbehave) => {
  let count = 0;
  const { baseURL } = await serve((_, response) =>
    count++ ? response.end(event({ content: "recovered" }, "stop")) : misbehave(response),
  );
  const agent = new Agent({ model: openaiCompatible("m", { baseURL, idleTimeoutMs: 1000 }) });
  const events = [];
  for await (const item of agent.stream("Hi")) events.push(item);
  expect(events.find(({ type }) => type === "retry").code).toBe(code);
  expect(events.at(-1).result.text).toBe("recovered");
});

test("comments count as signs of life", async () => {
  async function* body() {
    for (let beat = 0; beat < 30; beat++) yield new TextEncoder().encode(await sleep(50, ": working\n\n"));
    yield new TextEncoder().encode(event({ content: "Hi" }, "stop"));
  }
  const model = answering(() => new Response(ReadableStream.from(body())), { idleTimeoutMs: 1000 });
  expect((await generate(model)).parts).toEqual([{ type: "text", text: "Hi" }]);
});

test("the connection is closed on abort, and after [DONE]", async () => {
  const closed = [];
  const { baseURL } = await serve((_, response) => {
    response.write(event({ content: "a" }) + (closed.length ? DONE : ""));
    closed.push(once(response, "close"));
  });
  const model = openaiCompatible("m", { baseURL });
  const caller = new AbortController();
  const aborted = generate(model, {}, { signal: caller.signal, onDelta: () => caller.abort("enough") });
  await expect(aborted).rejects.toBe("enough");
  expect((await generate(model)).finish).toBe("stop");
  expect(await Promise.all(closed)).toHaveLength(2);
});

test.each([
  ["line", 200, "x".repeat(1e6), "reply_too_large"],
  ["text", 200, event({ content: "x".repeat(1e6) }), "reply_too_large"],
  ["error", 500, "x".repeat(1e6), "model_failed"],
])("an endless %s is given up", async (_, status, piece, code) => {
  const bytes = new TextEncoder().encode(piece);
  const endless = () =>
    new Response(new ReadableStream({ pull: (stream) => stream.enqueue(bytes) }), { status });
  const error = await failureOf(answering(endless));
  expect(error.code).toBe(code);
  expect(error.message.length).toBeLessThan(1000);
});
