import { beforeEach, expect, test, vi } from "vitest";
import { mockFetch } from "../../../src/adapters/providers/wire.fixture.js";
import { workspace } from "../scratch.fixture.js";
import { chooseModel } from "./choose-model.js";

beforeEach(() => {
  for (const name of ["VICTOR_MODEL", "VICTOR_BASE_URL"]) vi.stubEnv(name, "");
  vi.stubEnv("VICTOR_HOME", workspace());
  return () => void vi.unstubAllEnvs();
});

const nothingRuns = () => mockFetch(() => Promise.reject(new TypeError("fetch failed")));
const ollamaWith = (capabilities: Record<string, string[]>) =>
  mockFetch(({ pathname }, body) => {
    if (pathname === "/api/tags")
      return Response.json({ models: Object.keys(capabilities).map((name) => ({ name })) });
    if (pathname === "/api/show") return Response.json({ capabilities: capabilities[body.model] });
    return new Response("", { status: 404 });
  });

test("with no model named, a running server's model that has tools is taken", async () => {
  const fetch = ollamaWith({
    embed: ["embedding"],
    plain: ["completion"],
    "qwen3:4b": ["completion", "tools"],
  });
  expect(await chooseModel({}, undefined, fetch)).toEqual({
    provider: "ollama",
    id: "qwen3:4b",
    baseURL: "http://127.0.0.1:11434",
  });
});

test("with no server, or an empty one, the embedded default is taken, unless a server was named", async () => {
  expect(await chooseModel({}, undefined, nothingRuns())).toEqual({ provider: "embedded" });
  expect(await chooseModel({}, undefined, ollamaWith({}))).toEqual({ provider: "embedded" });
  await expect(chooseModel({ model: "ollama" }, undefined, ollamaWith({}))).rejects.toThrow(/no chat model/);
  await expect(chooseModel({ "base-url": "box:1" }, undefined, nothingRuns())).rejects.toThrow(/No server/);
});

test("a flag beats the environment, which beats the thread's model, and none of them asks a server", async () => {
  const fetch = nothingRuns();
  const remembered = { provider: "vllm", id: "old", baseURL: "http://box:8000" };
  expect(await chooseModel({}, remembered, fetch)).toEqual(remembered);
  vi.stubEnv("VICTOR_MODEL", "vllm:new");
  expect(await chooseModel({}, remembered, fetch)).toEqual({ ...remembered, id: "new" });
  expect(await chooseModel({ model: "Llama.cpp:hf.co/a:Q4" }, remembered, fetch)).toEqual({
    provider: "llamacpp",
    id: "hf.co/a:Q4",
  });
  expect(fetch.requests).toEqual([]);
});
