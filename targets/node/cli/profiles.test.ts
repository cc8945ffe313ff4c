import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { workspace } from "../scratch.fixture.js";
import { jsonLines, project } from "./cli.fixture.js";
import { readProfile } from "./profiles.js";

afterEach(() => vi.unstubAllEnvs());

function profileIn(text) {
  vi.stubEnv("VICTOR_HOME", workspace({ "config.yaml": text }));
  return readProfile("Work");
}

test.each([
  "profiles:\n  work:\n    model: {model: 'vllm:m', baseURL: box}\n    route: local-first\n",
  "\ufeff# Mine\r\nProfiles:\r\n\r\n  WORK:\r\n    Model:\r\n      - model: vllm:m\r\n        base_url: box\r\n    Route: Local-First\r\n",
  "```yaml\rprofiles:\r  work:\r    model:\u00a0{model: 'vllm:m', baseURL: box}\r    route: local-first\r```",
  '{"profiles": {"work": {"model": [{"model": "vllm:m", "base-url": "box"}], "route": "local-first"}}}',
])("a profile reads the same however it is spelt (%#)", async (text) => {
  expect(await profileIn(text)).toEqual({
    model: [{ model: "vllm:m", baseURL: "box" }],
    route: "local-first",
  });
});

test.each([
  ["profiles: {work: {model: a, budget: {cost: '2,50'}}}", /profiles\.work\.budget\.cost: must be a number/],
  ["profiles: {work: {model: a, budget: {costs: 1}}}", /budget\.costs: is no setting here/],
  ["trustd: [.]", /trustd: is no setting here/],
  ["profiles: {work: {model: a, budgit: {}}}", /budgit: is no setting here.*budget/],
  ["profiles: {work: {model: {model: a, apiKeyVariable: sk-secret}}}", /^(?!.*sk-secret).*not the key/],
  ["profiles: {home: {model: a}}", /no profile "Work". It has: home/],
  ["profiles:\n  home: {model: a}\n\twork: 1", /Cannot read.*Line 3/s],
  ["profiles: {work: {model: a, Model: b}}", /profiles\.work: has one setting twice/],
])("%j is refused with its cause", async (text, message) => {
  await expect(profileIn(text)).rejects.toThrow(message);
});

test("a value keeps its letters, in any encoding", async () => {
  const text = "profiles:\n\twork:\n\t\tmodel: embedded:/home/josé/nº2.gguf\n";
  for (const saved of [text, Buffer.from(text, "latin1"), Buffer.from(`\ufeff${text}`, "utf16le")])
    expect(await profileIn(saved)).toEqual({ model: [{ model: "embedded:/home/josé/nº2.gguf" }] });
});

test("the default profile falls back past a cloud with no key, keeps its budget across runs, and is listed", async () => {
  const { victor, root, url, requests } = await project(["Hello"]);
  const work = {
    model: ["anthropic:claude-sonnet-5", { model: "groq:m", baseURL: url }],
    temperature: 0.5,
    top_p: 0.9,
    budget: { calls: 1, per: "month" },
  };
  mkdirSync(join(root, "../home"));
  writeFileSync(join(root, "../home/config.yaml"), JSON.stringify({ default: "work", profiles: { work } }));
  const env = { GROQ_API_KEY: "groq-key", VICTOR_API_KEY: "local-key" };

  expect(await victor(["run", "Hi"], "", env)).toMatchObject({ code: 0, stdout: "Hello\n" });
  expect(requests).toMatchObject([
    { temperature: 0.5, top_p: 0.9, headers: { authorization: "Bearer groq-key" } },
  ]);
  expect(await victor(["run", "Hi"], "", env)).toMatchObject({
    code: 4,
    stderr: expect.stringContaining("budget"),
  });

  const { stdout } = await victor(["providers", "--json"], "", env);
  expect(jsonLines(stdout)).toContainEqual({
    name: "groq",
    kind: "cloud",
    variables: ["GROQ_API_KEY"],
    keyFrom: "GROQ_API_KEY",
  });
  expect(jsonLines(stdout).at(-1)).toMatchObject({ name: "work", kind: "profile", isDefault: true });
  expect(stdout).not.toContain("groq-key");
});

test("a profile's budget needs no period", async () => {
  const { victor, url } = await project(["Hello"]);
  const work = { model: { model: "openai-compatible:m", baseURL: url }, budget: { calls: 1 } };
  const home = workspace({ "config.yaml": JSON.stringify({ profiles: { work } }) });
  expect(await victor(["run", "Hi", "-p", "work"], "", { VICTOR_HOME: home })).toMatchObject({
    code: 0,
    stdout: "Hello\n",
  });
});
