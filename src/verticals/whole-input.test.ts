// Each vertical covers all of its input or names what it left out, and goes by what a model did.
import { expect, test } from "vitest";
import { scriptedModel } from "../testing/index.js";
import { site } from "../tools/web/site.fixture.js";
import { benchmark, classification, devops, iac, research, security } from "./index.js";
import { opened } from "./verticals.fixture.js";

const small = (reply) => ({
  ...scriptedModel((request) => reply(request.messages[0].parts[0].text, request)),
  contextWindow: 2048,
});
const filler = (count) => "<p>The river is wide and slow at this place.</p>".repeat(count);

test("research reads to the end of each source that it is given, with one request and approval for each", async () => {
  const endings = ["It is 503 metres long.", "It is 500 metres long.", ..."cdefg"];
  const pages = endings.map((text, n) => [`/${n}`, `${filler(n < 2 ? 300 : 1)}<p>${text}</p>`]);
  const { url, host, asked } = await site(Object.fromEntries(pages));
  const model = small((prompt, { output }) => {
    const [quote] = /It is \d+ metres long\./.exec(prompt) ?? [];
    return JSON.stringify(
      output.properties.claims
        ? { claims: quote ? [{ quote, claim: quote.slice(6, 9) }] : [] }
        : { quote: quote ?? "", stance: quote ? "contradicts" : "silent" },
    );
  });
  const graph = opened(research, {}, { model, allowPrivate: [host], needsApproval: undefined }).workflow(
    "compare",
  );
  let result = await graph.invoke({ question: "How long?", urls: pages.map(([path]) => url + path) });
  for (const [done] of pages.entries()) {
    expect([result.status, asked.length]).toEqual(["paused", done]);
    result = await graph.resume(result.thread, { [result.interrupts[0].id]: { approved: true } });
  }
  expect(result.state.report).toMatch(/Disputed\n\n- 503.*Against: "It is 500.*7\. http\S+$/s);
});

test("research says where it took a shortcut through long sources", async () => {
  const page = Array.from(
    { length: 120 },
    (_, n) => `<p>Fact number ${n}. ${"Filler. ".repeat(20)}</p>`,
  ).join("");
  const { url, host } = await site({ "/a": page, "/b": page });
  const model = small((prompt, { output }) => {
    const claims = prompt.match(/Fact number \d+/g).map((quote) => ({ quote, claim: "A fact" }));
    return JSON.stringify(
      output.properties.claims ? { claims: claims.slice(0, 1) } : { quote: "", stance: "silent" },
    );
  });
  const { run } = opened(research, {}, { model, allowPrivate: [host] });
  const { report } = await run("compare", { question: "Facts?", urls: [`${url}/a`, `${url}/b`] });
  expect(report).toMatch(/Left out.*only against its quoted sentences/s);
});

test("devops shows the model each file, and names those that have no validator", async () => {
  const files = {
    "Dockerfile-dev": "FROM node:22 AS build-env\nFROM build-env\nFROM  localhost:5000/app\n",
    "dockerfile.js": "export {};",
    ".gitlab-ci.yml": "test: { script: make }",
  };
  const { run, prompts } = opened(devops, files, { model: ["All is well."] });
  const { review, validation } = await run("review");
  expect(validation.findings).toEqual(["Dockerfile-dev:3: The base image has no fixed tag."]);
  for (const text of ["script: make", "FROM build-env", "no fixed tag"]) expect(prompts()[0]).toContain(text);
  expect(review).toMatch(
    /^All is well.*validators found.*no fixed tag.*partial.*Not validated: \.gitlab-ci\.yml/s,
  );
});

test("devops calls valid only what the model wrote and a validator saw", async () => {
  const write = (path, content) => [{ calls: [{ name: "write_file", args: { path, content } }] }, "Done."];
  const after = (model, Dockerfile = "FROM node:22\n") =>
    opened(devops, { Dockerfile }, { model }).run("write", { request: "Add a pipeline" });
  await expect(after(["Here is the file."])).rejects.toThrow(/No file was written.*Here is the file/);
  expect(await after(write("ci.sh", "make"))).toMatchObject({ valid: false });
  expect(await after(write("b/Dockerfile", "FROM node:22\n"), "COPPY")).toMatchObject({ valid: true });
});

test("iac reports every finding, reads manifests as Kubernetes does, and counts no other file", async () => {
  const pod = (name, spec) => ({ apiVersion: "v1", kind: "Pod", metadata: { name }, spec });
  const items = Array.from({ length: 50 }, (_, n) => pod(`p${n}`, { hostIPC: true }));
  const files = {
    "list.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    "a.yaml": `x: &base { image: "a:1", resources: { limits: { memory: 1Gi } } }
"apiVersion": v1
"kind": Pod
metadata: { name: a }
spec: { containers: [{ <<: *base, name: c, securityContext: { privileged: no, runAsNonRoot: no } }] }`,
    "other.yaml": "name: x",
    ".gitignore": "prod.tfvars",
    "prod.tfvars": "",
  };
  const { report } = await opened(iac, files).run("check");
  expect(report).toMatchObject({
    checked: 2,
    problems: 51,
    unchecked: [expect.stringMatching(/^prod.tfvars/)],
  });
  expect([report.findings[0], report.findings.length]).toEqual(["a.yaml:1: Pod a: c may run as root.", 51]);
});

test("security lists every finding, and the manifests that were not audited", async () => {
  const files = { "a.js": "eval(text);\n".repeat(400), "api/go.mod": "module api" };
  const { code, unaudited } = await opened(security, files).run("audit");
  expect([code.match(/^high: /gm).length, unaudited]).toEqual([400, ["api/go.mod"]]);
});

test.each(["label", "label_by_model"])(
  "%s goes by the whole of a long text, and gives none to an empty one",
  async (name) => {
    const embed = async (texts) =>
      texts.map((text) =>
        /soup|food/.test(text.slice(0, 900)) ? Float32Array.of(1, 0) : Float32Array.of(0, 1),
      );
    const model = small((prompt) => JSON.stringify({ label: prompt.includes("soup") ? "food" : "travel" }));
    const { run } = opened(classification, {}, { model, embedder: { id: "soup", embed } });
    const texts = [" ", "We flew. ".repeat(200) + "The soup. ".repeat(800), "We flew."];
    const { results } = await run(name, { texts, labels: ["travel", "food"] });
    expect(results.map(({ label }) => label)).toEqual([null, "food", "travel"]);
  },
);

test("a model is shown all examples that fit, and the result says if some did not", async () => {
  const { run, prompts } = opened(classification, {}, { model: small(() => '{"label": "a"}') });
  const labelled = async (length) => {
    const labels = { a: Array.from({ length }, (_, n) => `example ${n}`), b: [] };
    return (await run("label_by_model", { texts: ["x"], labels })).results[0];
  };
  expect([await labelled(9), prompts()[0]]).toEqual([
    { label: "a", confidence: 1 },
    expect.stringContaining("example 8"),
  ]);
  expect((await labelled(500)).note).toMatch(/only the first \d+/);
});

test.each([
  ["Run:\n```sh\nnpm i\n```\nThen:\r\n```JavaScript\r\nexport const add = (a, b) => a + b;\r\n```", 1],
  [
    "```js\nconst sum = (a, b) => a + b\n```\nAnd:\n```js\nconst add = sum\n```\nIt prints:\n```\nthe sum 3\n```",
    1,
  ],
  ["```js\nfunction add(a, b) { return a + b }\nmodule.exports = { add }", 1],
  ["```js\nconst add = (a, b) => a - b\n```\nThis passes all tests.", 0],
])("benchmark finds the code in %j", async (answer, share) => {
  const suite = JSON.stringify({ input: "Write add", test: "if (add(1, 2) !== 3) throw 1" });
  const { run } = opened(benchmark, { "s.jsonl": suite }, { model: [answer] });
  expect((await run("run", { path: "s.jsonl", tries: 1 })).result["pass@1"]).toBe(share);
});
