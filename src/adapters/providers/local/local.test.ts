import { describe, expect, test } from "vitest";
import { callsOf } from "../../../core/ports/message.js";
import { discoverLocalServers, listModels, llamacpp, lmstudio, mlx, ollama, vllm } from "../index.js";
import { generate, mockFetch, ollamaSays, respond, says } from "../wire.fixture.js";

const CALL = '{"name": "list_notes", "arguments": {}}';
const props = (supports_tools) => ({
  default_generation_settings: { n_ctx: 2048 },
  chat_template_caps: { supports_tools },
});
const refuse = (status, error) => Response.json({ error }, { status });

/** Answers by "port/path". A port with no route is closed. */
function servers(routes) {
  return mockFetch(({ port, pathname }, body) => {
    const route = routes[port + pathname];
    if (route) return typeof route === "function" ? route(body) : Response.json(route);
    if (Object.keys(routes).some((key) => key.startsWith(port))) return respond(["Not found"], 404);
    throw new TypeError("fetch failed");
  });
}
const sentTools = ({ requests }) => requests.filter(({ body }) => body).map(({ body }) => !!body.tools);

describe("tools", () => {
  test.each([
    [false, "auto", false],
    [true, "auto", true],
    [false, "native", true],
    [true, "prompted", false],
  ])("where llama.cpp says %s, %s mode sends them: %s", async (supported, toolMode, sent) => {
    const fetch = servers({ "8080/props": props(supported), "8080/v1/chat/completions": () => says(CALL) });
    const model = llamacpp("m", { fetch, toolMode });
    await generate(model);
    expect(callsOf((await generate(model)).parts)).toMatchObject([{ name: "list_notes" }]);
    expect(sentTools(fetch)).toEqual([sent, sent]);
    expect(fetch.requests).toHaveLength(3);
    expect(model.contextWindow).toBe(2048);
  });

  test.each([
    [ollama, "11434/api/chat", "registry.ollama.ai/library/m:latest does not support tools", ollamaSays],
    [vllm, "8000/v1/chat/completions", '"auto" tool choice requires --enable-auto-tool-choice', says],
  ])(
    "a server that refuses them gets them in the prompt from then on (%#)",
    async (provider, route, error, say) => {
      const fetch = servers({ [route]: (body) => (body.tools ? refuse(400, error) : say(CALL)) });
      const model = provider("m", { fetch });
      expect(callsOf((await generate(model)).parts)).toHaveLength(1);
      await generate(model);
      expect(sentTools(fetch)).toEqual([true, false, false]);
      await expect(generate(provider("m", { fetch, toolMode: "native" }))).rejects.toThrow(error);
    },
  );

  test("a server that was still loading is asked again", async () => {
    const loading = () => refuse(503, "Loading model");
    const routes = { "8080/props": loading, "8080/v1/chat/completions": loading };
    const fetch = servers(routes);
    const model = llamacpp("m", { fetch });
    for (let attempt = 0; attempt < 3; attempt++) await expect(generate(model)).rejects.toThrow("Loading");
    Object.assign(routes, { "8080/props": props(false), "8080/v1/chat/completions": () => says("Hi") });
    await generate(model);
    expect(sentTools(fetch).at(-1)).toBe(false);
  });

  test.each([
    [() => refuse(404, "No"), 1],
    [() => Response.json({ default_generation_settings: 7 }), 1],
    [() => refuse(500, "No"), 2],
  ])("a probe that fails does not fail the call, and is given up (%#)", async (answer, probes) => {
    const fetch = servers({ "1/props": answer, "1/v1/chat/completions": () => says("Hi") });
    const model = llamacpp("m", { fetch, baseURL: "http://server.test:1" });
    for (let step = 0; step < 4; step++) await generate(model);
    expect(fetch.requests).toHaveLength(4 + probes);
  });
});

test.each([
  "server.test:1",
  "http://server.test:1/",
  "http://server.test:1/v1/",
  "HTTP://server.test:1/v1/chat/completions",
  "http://server.test:1/api",
])("baseURL %s works", async (baseURL) => {
  const fetch = servers({ "1/api/chat": () => ollamaSays("Hi"), "1/v1/chat/completions": () => says("Hi") });
  for (const provider of [ollama, llamacpp, lmstudio, mlx, vllm]) {
    expect((await generate(provider("m", { baseURL, fetch }))).parts).toEqual([{ type: "text", text: "Hi" }]);
  }
});

test.each([
  [
    "{{ tools | tojson }}{% for m in messages %}{{ m.content }}{% for c in m.tool_calls %}<do>{{ c.function.name }}:{{ c.function.arguments | tojson }}</do>{% endfor %}{% endfor %}",
    "<do>list_notes:{}</do>",
  ],
  ["{% broken tools", `<tool_call>${CALL}`],
])(
  "a call that llama.cpp leaves as text is read by its template, or else as a common form",
  async (chat_template, text) => {
    const fetch = servers({
      "8080/props": { ...props(true), chat_template },
      "8080/v1/chat/completions": () => says(text),
    });
    expect((await generate(llamacpp("m", { fetch }))).parts).toMatchObject([
      { name: "list_notes", arguments: "{}" },
    ]);
  },
);

test("llama.cpp is found on either of its ports", async () => {
  const fetch = servers({ "9931/props": props(true), "9931/v1/chat/completions": () => says("Hi") });
  await generate(llamacpp("m", { fetch }), { thinking: false });
  expect(fetch.requests.at(-1).body.chat_template_kwargs).toEqual({ enable_thinking: false });
});

test("a model that Ollama lacks comes with the command to pull it", async () => {
  const fetch = servers({ "11434/api/chat": () => refuse(404, "model 'qwen3:4b' not found") });
  await expect(generate(ollama("qwen3:4b", { fetch }))).rejects.toMatchObject({
    code: "model_not_found",
    message: expect.stringContaining("ollama pull qwen3:4b"),
  });
});

describe("discovery", () => {
  test("finds each server once, with what it says of its chat models", async () => {
    const fetch = servers({
      "11434/api/tags": { models: [{ name: "a" }, { name: "embedder" }] },
      "11434/api/ps": { models: [{ name: "a", context_length: 4096 }] },
      "11434/api/show": ({ model }) =>
        Response.json({ capabilities: model === "a" ? ["completion", "tools"] : ["embedding"] }),
      "8080/v1/models": { data: [{ id: "b", owned_by: "llamacpp" }] },
      "8080/props": props(false),
      "1234/api/v1/models": {
        models: [
          { key: "c", type: "llm", capabilities: { trained_for_tool_use: true } },
          { key: "e", type: "embedding" },
        ],
      },
      "8000/v1/models": { data: [{ id: "d", max_model_len: 512 }] },
    });
    const at = (provider, port, model) => ({
      provider,
      baseURL: `http://127.0.0.1:${port}`,
      models: [model],
    });
    expect(await discoverLocalServers({ fetch })).toEqual([
      at("ollama", 11434, { id: "a", contextWindow: 4096, supportsTools: true, loaded: true }),
      at("llamacpp", 8080, { id: "b", contextWindow: 2048, supportsTools: false, loaded: true }),
      at("lmstudio", 1234, { id: "c", supportsTools: true, loaded: false }),
      at("vllm", 8000, { id: "d", contextWindow: 512 }),
    ]);
  });

  test("tells MLX from llama.cpp, and passes over other programs", async () => {
    const fetch = servers({
      "8080/v1/models": { data: [{ id: "m" }] },
      "8000/v1/models": { hello: "world" },
      "1234/api/v1/models": () => respond(["<html>"], 200, { "content-type": "text/html" }),
    });
    expect(await discoverLocalServers({ fetch })).toMatchObject([{ provider: "mlx" }]);
  });

  test("listing says why it failed", async () => {
    await expect(listModels("ollama", { fetch: servers({}) })).rejects.toThrow("ollama serve");
    await expect(listModels("olama")).rejects.toMatchObject({ code: "invalid_argument" });
  });
});

describe("Ollama's window", () => {
  const windowsSent = ({ requests }) => requests.flatMap(({ body }) => (body ? [body.options.num_ctx] : []));

  test("is learnt once the model is loaded, and requests do not change for that", async () => {
    const routes = {
      "11434/api/ps": { models: [] },
      "11434/api/chat": () => {
        routes["11434/api/ps"] = { models: [{ name: "m:latest", context_length: 4096 }] };
        return ollamaSays("Hi");
      },
    };
    const fetch = servers(routes);
    const model = ollama("m", { fetch });
    await generate(model);
    expect(model.contextWindow).toBe(4096);
    await generate(model);
    expect(windowsSent(fetch)).toEqual([undefined, undefined]);
    expect(fetch.requests.at(-1).body).toMatchObject({ truncate: false, shift: false });
  });

  test.each([
    [undefined, 16384],
    [2048, 2048],
  ])("with contextWindow %s, a model that is loaded with 16384 gets %s", async (contextWindow, sent) => {
    const loaded = { models: [{ name: "m:4b", context_length: 16384 }] };
    const fetch = servers({ "11434/api/ps": loaded, "11434/api/chat": () => ollamaSays("Hi") });
    await generate(ollama("m:4b", { fetch, contextWindow }));
    expect(windowsSent(fetch)).toEqual([sent]);
  });
});
