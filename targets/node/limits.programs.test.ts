// Each row of docs/reference/limits.md, just past its limit.
import { once } from "node:events";
import { readFileSync, symlinkSync, truncateSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createApp } from "../../src/adapters/http/index.js";
import { fromMcp } from "../../src/adapters/mcp/index.js";
import { frame, sse } from "../../src/adapters/providers/cloud/cloud.fixture.js";
import { anthropic, bedrock, openaiCompatible } from "../../src/adapters/providers/index.js";
import { event, generate, respond } from "../../src/adapters/providers/wire.fixture.js";
import { connect } from "../../src/client.js";
import { team } from "../../src/core/teams/index.js";
import { parseTransform } from "../../src/core/workflows/expression/script.js";
import { parseWorkflows, Scheduler } from "../../src/core/workflows/index.js";
import { fileOf, workflowOf } from "../../src/core/workflows/workflow.fixture.js";
import { Vectors } from "../../src/embeddings/search/vectors.js";
import { openIndex } from "../../src/embeddings.js";
import { Agent, memoryStore, START, StateGraph, storeFiles, tool } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { callerOf } from "../../src/tools/caller.fixture.js";
import { toolsOn } from "../../src/tools/tools.fixture.js";
import { benchmark, classification, dataAnalysis, rag, readSkills } from "../../src/verticals/index.js";
import { listen } from "../suite/listen.fixture.js";
import { project } from "./cli/cli.fixture.js";
import { localFiles, localWorkspace } from "./index.js";
import { workspace } from "./scratch.fixture.js";
import { guardProxy } from "./tools/guard-proxy.js";

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const nested = (levels) => JSON.parse("[".repeat(levels) + "]".repeat(levels));
const manyFiles = (count) => Object.fromEntries(times(count, (index) => [`${index}.js`, "a"]));
const agent = () => new Agent({ model: scriptedModel(() => "Hi") });
const replyOf = (pieces, provider = openaiCompatible) =>
  generate(
    provider("m", { apiKey: "key", baseURL: "http://server.test/v1", fetch: async () => respond(pieces) }),
  );
const served = async (...request) =>
  Promise.reject((await (await createApp({ agent: agent() }).request(...request)).json()).error);
const transform = (source) => workflowOf([`id: a, type: transform, transform: '${source}'`]);
const nest = (levels) =>
  team({ formation: "pipeline", members: [{ id: "a", team: levels > 1 ? nest(levels - 1) : undefined }] });

/** Calls a vertical's tool. The file "big.csv" or "big.md" has over 50 MB. */
function callOwn(vertical, name, args, contents = {}) {
  const root = workspace(contents);
  for (const path of Object.keys(contents))
    if (path.startsWith("big")) truncateSync(join(root, path), 50e6 + 1);
  return callerOf(vertical.ownTools({ ...localWorkspace(root), model: scriptedModel([]) })).call(name, args);
}

async function piped(args, megabytes) {
  const { code, stderr } = await (await project()).victor(args, Buffer.alloc(megabytes * 1e6 + 1, "a"));
  return `Exit code ${code}: ${stderr}`;
}

/** By row: what its message or result says, and what provokes it. */
const CASES = {
  "A thread's id": [/512/, () => agent().run("Hi", { thread: "t".repeat(513) })],
  "A stored value": [/200 levels/, () => agent().run("Hi", { metadata: nested(201) })],
  "Calls, nodes and runs inside each other": [
    /100 deep/,
    () => {
      const graph = new StateGraph()
        .addNode("a", async (_, parent) => void (await graph.invoke({}, { parent })))
        .addEdge(START, "a")
        .compile();
      return graph.invoke({});
    },
  ],
  "A tool's name": [/64/, () => tool({ name: "n".repeat(65), execute() {} })],
  "One event of a reply": [/too large/, () => replyOf(["x".repeat(16e6 + 1)])],
  "One binary frame of a reply": [
    /impossible length/,
    () => replyOf([frame("a", "x".repeat(16e6)).subarray(0, 99)], bedrock),
  ],
  "A reply's body": [/too large/, () => replyOf(Array(257).fill(Buffer.from(`: ${"x".repeat(1e6)}\n`)))],
  "A reply's calls": [
    /too large/,
    () => replyOf([event({ tool_calls: times(1001, (index) => ({ index, function: { name: "a" } })) })]),
  ],
  "A cloud reply's parts": [
    /too large/,
    () =>
      replyOf(
        [
          sse(
            ...times(10_001, (index) => ({
              type: "content_block_start",
              index,
              content_block: { type: "text", text: "a" },
            })),
          ),
        ],
        anthropic,
      ),
  ],
  "A request to the server": [
    /10000000 bytes/,
    () => served("/threads/t/runs", { method: "POST", body: "x".repeat(10e6 + 1) }),
  ],
  "A page of `GET /threads`": [/200/, () => served("/threads?limit=201")],
  "A thread's title": [/200 characters/, () => connect(agent()).thread("t").rename("x".repeat(201))],
  "A search of threads": [/500/, () => served(`/threads?search=${"x".repeat(501)}`)],
  "The signals that wait for one thread": [
    /1,?000 signals/,
    async () => {
      const waiting = agent();
      for (let sent = 0; sent <= 1000; sent++) await waiting.signal("t", "paid");
    },
  ],
  "An MCP server's list of tools": [
    /100 pages/,
    () => fromMcp({ listTools: async () => ({ tools: [], nextCursor: "more" }) }),
  ],
  "A YAML file": [/1,000,000/, () => parseWorkflows("#".repeat(1e6 + 1))],
  "A YAML file's depth": [/50 deep/, () => parseWorkflows(JSON.stringify({ a: nested(51) }))],
  "A YAML file's aliases": [/1,000 aliases/, () => parseWorkflows(`a: &a 1\nb: [${"*a,".repeat(1001)}]`)],
  "A YAML file with its aliases expanded": [
    /5,000,000/,
    () => parseWorkflows(`a: &a ${"x".repeat(10_000)}\nb: [${"*a,".repeat(501)}]`),
  ],
  "A workflow": [/1,000 nodes/, () => workflowOf(times(1001, (index) => `id: n${index}, type: passthrough`))],
  "A chain of `$ref`": [
    /10 deep/,
    () =>
      parseWorkflows(fileOf(["id: a, $ref: 1.yaml"]), {
        readFile: (path) =>
          `nodes: [{ id: a, ${path === "11.yaml" ? "goal: G" : `$ref: ${Number.parseInt(path, 10) + 1}.yaml`} }]`,
      }),
  ],
  "An expression": [/20000 characters/, () => transform(`x = 1${"+1".repeat(10_000)}`)],
  "An expression's depth": [/over 40/, () => transform(`x = ${"-".repeat(41)}1`)],
  "One evaluation": [
    /too much work/,
    () => parseTransform("x = list + list").run({ list: Array(1e6 + 1).fill(0) }, {}),
  ],
  "A value in an evaluation": [
    /100 levels/,
    () => parseTransform("x = [deep]").run({ deep: nested(101) }, {}),
  ],
  "A schedule that catches up": [
    /^100 and then 1$/,
    async () => {
      const { schedule } = workflowOf(
        ["id: a, goal: G"],
        "schedule: { cron: '@daily', catchup: true, start_date: 2030-01-01 }",
      );
      const run = async () => ({ status: "done" });
      const scheduler = new Scheduler({
        store: memoryStore(),
        now: () => Date.parse("2030-04-11T01:00Z"),
        schedules: [{ id: "s", ...schedule, run }],
      });
      return `${(await scheduler.tick()).length} and then ${(await scheduler.tick()).length}`;
    },
  ],
  "A team": [
    /100 members/,
    () => team({ formation: "parallel", members: times(101, (index) => ({ id: `m${index}` })) }),
  ],
  "Teams inside each other": [/5 deep/, () => nest(6)],
  "A vector": [/16384/, () => openIndex({ dimensions: 16_385 })],
  "An index's vectors": [/no memory for/, () => new Vectors({ dimensions: 1024 }).reserve(2 ** 21)],
  "A path": [/4096/, () => localFiles(workspace()).read("a/".repeat(2049))],
  "A chain of symbolic links": [
    /loop of symlinks/,
    () => {
      const root = workspace();
      times(41, (index) => symlinkSync(`${index + 1}`, join(root, `${index}`)));
      return localFiles(root).write("0", "");
    },
  ],
  "A file in `storeFiles`": [/16/, () => storeFiles(memoryStore()).write("a", new Uint8Array(16e6 + 1))],
  "A file that a tool reads or changes": [
    /limit is 16/,
    () => toolsOn({ a: "x".repeat(17e6) }).call("read_file", { path: "a" }),
  ],
  "A search's query": [/500 characters/, () => toolsOn().call("search", { query: "x".repeat(501) })],
  "One replacement": [
    /Over 500 files/,
    () => toolsOn(manyFiles(501)).call("replace_in_files", { old_text: "a", new_text: "b" }),
  ],
  "Code to outline": [/10000 source files/, () => toolsOn(manyFiles(10_001)).call("repo_map")],
  "A download": [
    /5 times/,
    async () => {
      const { url, stop } = await listen((request, response) =>
        response.writeHead(request.url.length > 6 ? 200 : 302, { location: `${request.url}x` }).end(),
      );
      onTestFinished(stop);
      return toolsOn({}, { allowPrivate: [new URL(url).host] }).call("web_fetch", { url });
    },
  ],
  "A page in the browser tool": [
    /100 MB/,
    async () => {
      const site = await listen((_, response) => response.end(Buffer.alloc(101e6)));
      const stopping = new AbortController();
      const proxy = await guardProxy(
        async () => ["127.0.0.1"],
        (error) => stopping.abort(error),
      );
      onTestFinished(() => [site.stop(), proxy.close()]);
      get(proxy.url, { path: site.url }, (response) => response.on("error", () => {}).resume());
      await once(stopping.signal, "abort");
      throw stopping.signal.reason;
    },
  ],
  "A table's file": [
    /50 MB/,
    () => callOwn(dataAnalysis, "load_table", { path: "big.csv" }, { "big.csv": "" }),
  ],
  "A table": [
    /500 columns/,
    () =>
      callOwn(
        dataAnalysis,
        "load_table",
        { path: "a.csv" },
        { "a.csv": `${times(501, (index) => `c${index}`)}` },
      ),
  ],
  "Texts to classify": [
    /10000/,
    () => callOwn(classification, "classify", { texts: Array(10_001).fill("a"), labels: ["a", "b"] }),
  ],
  "Tries of a benchmark task": [/200/, () => callOwn(benchmark, "run_suite", { path: "a", tries: 201 })],
  "A document to ingest": [
    /unreadable.*big.md.*50 MB/,
    () => callOwn(rag, "ingest_documents", {}, { "big.md": "" }),
  ],
  "A skill's file": [
    /200 kB/,
    async () => (await readSkills(localFiles(workspace({ "a.yaml": "#".repeat(200_001) })))).problems[0],
  ],
  "A piped prompt": [/^Exit code 2.*4 MB/, () => piped(["run", "-"], 4)],
  "A piped export": [/^Exit code 2.*500 MB/s, () => piped(["sessions", "import"], 500)],
};

const ROWS = Array.from(
  readFileSync(new URL("../../docs/reference/limits.md", import.meta.url), "utf8").matchAll(
    /^\| (.+) \| \d.* \| (.+) \|$/gm,
  ),
  (row) => row.slice(1),
);

test("the table and the cases have the same rows", () => {
  expect(ROWS.map(([name]) => name)).toEqual(Object.keys(CASES));
});

test.each(ROWS)("%s", async (name, refusal) => {
  const [says, provoke] = CASES[name];
  const outcome = await Promise.resolve()
    .then(provoke)
    .catch(({ code, message }) => `\`${code}\` ${message}`);
  expect(outcome).toMatch(says);
  const start = refusal.startsWith("`") ? refusal : refusal.startsWith("An error") ? "error: " : "";
  expect(outcome.slice(0, start.length), outcome).toBe(start);
});
