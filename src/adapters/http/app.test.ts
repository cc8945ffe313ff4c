import { Hono } from "hono";
import { expect, test } from "vitest";
import { team } from "../../core/teams/index.js";
import { compileWorkflow, parseWorkflows } from "../../core/workflows/index.js";
import { denyTools, policy } from "../../index.js";
import { cashier, clientOf, framesOf, STREAM } from "./app.fixture.js";
import { createApp } from "./index.js";

const approve = ({ interrupts }) => ({ answers: { [interrupts[0].id]: { approved: true } } });

test("a thread is run, paused, listed, restored and deleted", async () => {
  const { agent, paid } = cashier();
  const { json, send } = clientOf({ agent });
  const paused = await json("/threads/a%2Fb/runs", { input: "Pay" });
  expect([paused.status, paused.thread, paid]).toEqual(["paused", "a/b", []]);
  expect((await send("/threads/a%2Fb/runs", { input: "Hi" })).status).toBe(409);
  expect(await json("/threads?status=paused")).toMatchObject({ threads: [{ thread: "a/b", title: "Pay" }] });
  expect(await json("/threads/a%2Fb/resume", approve(paused))).toMatchObject({
    status: "done",
    text: "Result: Paid Ada",
  });
  expect((await json("/threads/a%2Fb/history")).events.map(({ type }) => type).join(" ")).toBe(
    "run_start input reply usage tool_call run_end run_start answer tool_start tool_result content reply usage run_end",
  );
  await send("/threads/a%2Fb", undefined, {}, "DELETE");
  expect((await send("/threads/a%2Fb")).status).toBe(404);
});

test("a client that drops misses nothing, wherever it left", async () => {
  const { send } = clientOf(cashier());
  const reader = (await send("/threads/t/runs", { input: "Hi" }, STREAM)).body.getReader();
  const [first] = framesOf(new TextDecoder().decode((await reader.read()).value));
  await reader.cancel();
  const after = async ({ id }) =>
    framesOf(await (await send("/threads/t/events", undefined, { "last-event-id": id })).text());
  const all = [first, ...(await after(first))];
  expect(all.map(({ seq }) => seq)).toEqual([...all.keys()]);
  expect(all.at(-1).result).toMatchObject({ status: "done", text: "Message 1" });
  for (const [index, event] of all.entries()) expect(await after(event)).toEqual(all.slice(index + 1));
});

test("a run is cancelled here, or from another server on the store", async () => {
  const { agent } = cashier();
  const [own, other] = [clientOf({ agent }), clientOf({ agent })];
  const running = await own.send("/threads/t/runs", { input: "Wait" }, STREAM);
  expect(await own.json("/threads/t/history")).toMatchObject({ live: true, events: [] });
  await own.send("/threads/t/cancel", {});
  const frames = framesOf(await running.text());
  expect([frames[0].text, frames.at(-1).result.reason]).toEqual(["Wait", "aborted"]);

  await own.send("/threads/u/runs", { input: "Wait" }, STREAM);
  await other.send("/threads/u/cancel", {});
  expect(await other.json("/threads/u")).toMatchObject({ status: "stopped", reason: "aborted" });
  await own.send("/threads/u/cancel", {});
});

test("workflows, teams and tools run as threads, under the agent's policy", async () => {
  const { agent, pay, paid } = cashier();
  const { w } = parseWorkflows(
    "w: { nodes: [{ id: ask, type: hitl, hitl_type: input, prompt: Name, output: name }] }",
  );
  const teams = { desk: team({ formation: "pipeline", members: [{ id: "a" }], agent }) };
  const { json, send } = clientOf({
    agent,
    tools: [pay],
    teams,
    workflows: { w: compileWorkflow(w, { agent }) },
  });

  const { thread, interrupts } = await json("/workflows/w/runs", { input: {} });
  expect(await json(`/threads/${thread}/resume`, { answers: { [interrupts[0].id]: "Ada" } })).toMatchObject({
    state: { name: "Ada" },
  });
  expect((await send("/agents/default/runs", { input: "Hi", thread })).status).toBe(400);
  expect(await json("/teams/desk/runs", { input: "Go" })).toMatchObject({ output: "Message 1" });
  expect((await send("/teams/desk/runs", { input: 7 })).status).toBe(400);
  expect(await json("/tools")).toMatchObject({
    tools: [{ name: "pay", effects: ["write"], parameters: { required: ["to"] } }],
  });
  const call = await json("/tools/pay/runs", { input: { to: "Bo" } });
  expect((await json(`/threads/${call.thread}/resume`, approve(call))).state.output).toBe("Paid Bo");

  const guarded = clientOf({
    agent: cashier(undefined, { use: [policy([denyTools(["pay"])])] }).agent,
    tools: [pay],
  });
  expect((await guarded.json("/tools/pay/runs", { input: { to: "Cy" } })).error.message).toMatch(
    /not allowed/,
  );
  expect(paid).toHaveLength(1);
  expect(() => createApp({ agent, agents: { other: cashier().agent } })).toThrow(
    /"other" has a store of its own/,
  );
});

test("no route lets one owner reach another's thread", async () => {
  const { agent, paid } = cashier();
  const auth = ({ headers }) =>
    headers.get("user") && { owner: headers.get("user"), metadata: headers.get("user") };
  const authorize = ({ action, allowed }) => allowed || action === "approve";
  const { json, send } = clientOf({ agent, auth, authorize });
  const paused = await json("/threads/b%2Ft/runs", { input: "Pay" }, { user: "a" });
  const before = await agent.store.read("a/b/t");

  const { paths } = await json("/openapi.json", undefined, { user: "a" });
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [path, method.toUpperCase()]),
  );
  for (const [path, method] of routes.filter(([path]) => path !== "/health"))
    expect((await send(path, undefined, {}, method)).status, path).toBe(401);
  for (const [user, id] of [
    ["a/b", "t"],
    ["b", "b%2Ft"],
    ["b", "..%2Fa%2Fb%2Ft"],
  ]) {
    expect((await json("/threads", undefined, { user })).threads).toEqual([]);
    for (const [path, method] of routes.filter(([path]) => path.includes("{thread}"))) {
      const response = await send(
        path.replace("{thread}", id),
        method === "POST" ? approve(paused) : undefined,
        { user },
        method,
      );
      // These two also serve a thread that is yet to begin.
      if (path.endsWith("/watch")) {
        const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
        expect((await reader.read()).value).toContain('"past":[],"open":[],"title":""');
        await reader.cancel();
      } else if (path === "/api/chat/{thread}") expect(await response.json()).toEqual({ messages: [] });
      else expect([204, 400, 404], path).toContain(response.status);
    }
  }
  expect(await agent.store.read("a/b/t")).toEqual(before);
  await json("/threads/b%2Ft/resume", approve(paused), { user: "a" });
  expect(paid).toEqual([{ to: "Ada", metadata: "a" }]);
});

test("a web page cannot drive it, and a token guards all but health", async () => {
  const { agent } = cashier();
  const status = async (options, headers, path = "/threads") =>
    (await clientOf({ agent, ...options }).send(path, undefined, headers)).status;
  expect(await status({}, { host: "127.0.0.1:1", origin: "http://127.0.0.1:1" })).toBe(200);
  for (const headers of [
    { host: "rebound.test" },
    { origin: "https://site.test" },
    { origin: "null" },
    { host: "localhost:1", origin: "http://localhost:2" },
  ])
    expect(await status({}, headers)).toBe(403);
  expect(await status({ allowedOrigins: ["https://site.test"] }, { origin: "https://site.test" })).toBe(200);
  expect(await status({ token: "t" }, { authorization: "Bearer u" })).toBe(401);
  expect(await status({ token: "t" }, { authorization: "bearer t", host: "public.test" })).toBe(200);
  expect(await status({ token: "t" }, {}, "/health")).toBe(200);
  expect(() => createApp({ agent, token: undefined })).toThrow(/token is empty/);

  const outer = new Hono().route("/", createApp({ agent, token: "t" })).get("/mine", (c) => c.text("open"));
  expect([(await outer.request("/mine")).status, (await outer.request("/threads")).status]).toEqual([
    200, 401,
  ]);
});

test.each([
  ["/threads/t/runs", "{", "400 The body must be a JSON object."],
  ["/threads/t/runs", {}, '400 At "input": It is missing.'],
  ["/threads/t/runs", { input: "Hi", metadata: {} }, '400 At "metadata": There is no such field.'],
  ["/threads/t/runs", { input: " " }, "400 The input is empty."],
  ["/threads/t/runs", { input: "Hi", settings: { model: "x" } }, '400 At "settings.model"'],
  ["/threads/t/runs", { input: "x".repeat(2000) }, "413 The body is over the limit of 1000 bytes."],
  ["/threads?limit=999", undefined, '400 At "limit"'],
  ["/v1/chat/completions", { messages: [{ role: "king" }] }, '400 At "messages.0.role"'],
  [
    "/v1/chat/completions",
    { messages: [{ role: "user", content: [{ type: "image_url", image_url: { url: "http://a.test" } }] }] },
    "400 Send an image",
  ],
  ["/api/chat", { id: "t", messages: [] }, '400 At "messages"'],
  ["/teams/none/runs", { input: "Hi" }, '404 "none" is not among the teams'],
])("%s refuses a bad request (%#)", async (path, body, expected) => {
  const response = await clientOf({ ...cashier(), maxBodyBytes: 1000 }).send(path, body);
  expect(`${response.status} ${(await response.json()).error.message}`).toContain(expected);
});

test("Chat Completions finds a conversation's thread again, and a policy sees a history that is new", async () => {
  const { agent, model } = cashier();
  const ask = async (client, ...texts) =>
    client.json("/v1/chat/completions", {
      messages: texts.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content })),
    });
  const client = clientOf({ agent });
  const [first, second, branch] = [
    await ask(client, "A"),
    await ask(client, "A", "Message 1 ", "B"),
    await ask(client, "A", "Message 1", "C"),
  ];
  expect([
    second.victor.thread === first.victor.thread,
    branch.victor.thread === first.victor.thread,
  ]).toEqual([true, false]);
  expect(model.requests.at(-1).messages.map(({ parts }) => parts[0].text)).toEqual(["A", "Message 1", "C"]);

  const rule = { name: "no secrets", request: ({ text }) => (text.includes("secret") ? "deny" : undefined) };
  const guarded = clientOf(cashier(undefined, { use: [policy([rule])] }));
  expect((await ask(guarded, "A secret", "Hm", "Go")).choices[0].finish_reason).toBe("content_filter");
});
