// Each vertical's workflows, on real files with its real tools.
import { execSync } from "node:child_process";
import { expect, test } from "vitest";
import { memoryStore } from "../index.js";
import { scriptedModel } from "../testing/index.js";
import { searxng } from "../tools/index.js";
import { site } from "../tools/web/site.fixture.js";
import { benchmark, coding, dataAnalysis, devops, iac, rag, research, security } from "./index.js";
import { docx, opened, pdf } from "./verticals.fixture.js";

const call = (name, args) => ({ calls: [{ name, args }] });
const TEST =
  'import { test } from "node:test"; import { add } from "./sum.mjs";\ntest("adds", () => { if (add(2, 2) !== 4) throw new Error("not four"); });';

test("coding fixes until the tests pass, writes tests, explains, reviews and commits", async () => {
  const edit = (old_text, new_text) => call("edit_file", { path: "sum.mjs", old_text, new_text });
  const model = [
    edit("-", "/"),
    "Tried",
    edit("/", "+"),
    "Fixed",
    call("write_file", { path: "b.test.mjs", content: TEST }),
    "Written",
    "It adds.",
    "Fine.",
    { subject: "Add sums" },
  ];
  const { run, root, prompts, team } = opened(
    coding,
    { "sum.mjs": "export const add = (a, b) => a - b;", "a.test.mjs": TEST },
    { model, gitAuthor: { name: "Test", email: "test@example.com" } },
  );
  expect(await run("fix")).toMatchObject({ passing: true, attempts: 2 });
  expect(prompts()[0]).toContain("not four");
  expect((await run("write_tests", { path: "sum.mjs" })).report).toContain('"passed":2');
  expect((await run("explain", { topic: "add" })).explanation).toBe("It adds.");

  execSync("git init -q", { cwd: root });
  await expect(run("commit")).rejects.toThrow(/Nothing is staged/);
  execSync("git add .", { cwd: root });
  expect([(await run("review")).review, prompts().at(-1)]).toEqual([
    "Fine.",
    expect.stringContaining("+export const add"),
  ]);
  await run("commit");
  expect(execSync("git log --format=%s", { cwd: root, encoding: "utf8" })).toBe("Add sums\n");
  expect(team("pair").run).toBeTypeOf("function");
});

test("devops reviews with real validators, and writes until they pass", async () => {
  const files = {
    Dockerfile: "FROM node\nCOPPY . .\n",
    "compose.yaml": "services:\n  web:\n    image: nginx:1\n    portz: []\n",
    ".github/workflows/ci.yml":
      "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    needs: b\n    steps: [{ run: 'true' }]\n",
  };
  const { validation } = await opened(devops, files, { model: ["Mend them."], sandbox: true }).run("review");
  expect([validation.unchecked, validation.findings.join("\n")]).toEqual([
    [],
    expect.stringMatching(/Dockerfile:2: .*COPPY.*no fixed tag.*compose.yaml: .*portz.*ci.yml:3: .*"b"/s),
  ]);
  expect(
    (await opened(devops, files, { model: ["Hm."], shell: undefined }).run("review")).validation.unchecked,
  ).toHaveLength(2);

  const write = (content) => call("write_file", { path: "Dockerfile", content });
  const writer = opened(
    devops,
    {},
    { model: [write("FROM node:latest\n"), "Done", write("FROM node:22 AS a\nFROM a\n"), "Done"] },
  );
  expect(await writer.run("write", { request: "Write a Dockerfile" })).toMatchObject({
    valid: true,
    attempts: 2,
  });
  expect(writer.prompts()[2]).toContain("no fixed tag");
});

test("iac validates Terraform for real, and names risky settings", async () => {
  const pod =
    "apiVersion: apps/v1\nkind: Deployment\nmetadata: { name: web }\nspec:\n  template:\n    spec:\n      securityContext: { runAsNonRoot: true }\n      containers: [{ name: app, image: 'r.test:5000/app', securityContext: { privileged: true }, resources: { limits: { memory: 1Gi } } }]\n";
  const files = {
    "a/main.tf": 'locals {\n  open = "0.0.0.0/0"\n  b = var.none\n}\n',
    "b/main.tf": 'resource "aws_s3_bucket" "b" {}\n',
    "web.yaml": pod,
  };
  const { report } = await opened(iac, files, { sandbox: true }).run("check");
  expect(report).toMatchObject({
    findings: [
      "web.yaml:1: Deployment web: app is privileged.",
      "web.yaml:1: Deployment web: app has an image with no fixed tag.",
      "a/main.tf:3: Reference to undeclared input variable",
      "a/main.tf:2: This range is the whole internet.",
    ],
    unchecked: [expect.stringMatching(/^b\/main.tf: .*Run init/)],
  });
});

test("security scans the code, and says when the packages could not be audited", async () => {
  const key = `AKIA${"Q7".repeat(8)}`;
  const state = await opened(
    security,
    { "a.js": `const key = "${key}";`, "package.json": "{}" },
    { sandbox: true },
  ).run("audit");
  expect([state.code, state.packages]).toEqual([
    expect.stringContaining("high: a.js:1"),
    expect.stringMatching(/^Exit code 1.*lockfile/s),
  ]);
  expect(state.unaudited).toEqual(["package.json"]);
  expect(JSON.stringify(state)).not.toContain(key);
});

test("rag reads each kind of document, reports those that it cannot, and checks its citations", async () => {
  const files = {
    "a.md": "The bus is red.",
    "b.html": "<p>The tram is blue.</p>",
    "c.pdf": pdf("Title", "The ferry leaves at 9.15 daily."),
    "d.docx": docx("The ferry costs ten crowns."),
    "scan.pdf": pdf(""),
    "bad.docx": "no zip",
  };
  const quotes = [
    "the ferry leaves at 9.15",
    "The ferry costs ten crowns.",
    "The ferry leaves at 915 daily.",
  ];
  const { ingested, ...answered } = await opened(rag, files, { model: [{ quotes, answer: "At 9.15." }] }).run(
    "answer",
    { question: "When does the ferry leave?" },
  );
  expect(ingested).toMatchObject({
    added: 5,
    unreadable: [expect.stringMatching(/^bad.docx: /), expect.stringMatching(/^scan.pdf: It has no text/)],
  });
  expect(answered).toMatchObject({
    citations: [{ source: "c.pdf, page 2" }, { source: "d.docx" }],
    unsupported: [quotes[2]],
    verified: false,
  });
});

test("rag opens its index again after the store failed once", async () => {
  const store = memoryStore();
  const { get } = store.records;
  store.records.get = async () => {
    store.records.get = get;
    throw new Error("The store is away.");
  };
  const { run } = opened(rag, { "a.md": "The bus is red." }, { store });
  await expect(run("ingest")).rejects.toThrow(/The store is away/);
  expect((await run("ingest")).ingested.added).toBe(1);
});

test("data analysis answers by SQL, draws, and writes no formula", async () => {
  const files = { "My sales.csv": 'name;amount\n"=1+1\nx";1,5\n<b>;-2,5\nc;4\n' };
  const all = "SELECT * FROM my_sales";
  const model = [
    { sql: "SELECT nope FROM my_sales" },
    { sql: "SELECT sum(amount) FROM my_sales" },
    {
      calls: [
        { name: "draw_chart", args: { kind: "bar", sql: all, title: "T", path: "a.svg" } },
        { name: "export_csv", args: { sql: all, path: "a.csv" } },
      ],
    },
    "Done",
  ];
  const { run, agent, read, prompts } = opened(dataAnalysis, files, { model, sandbox: true });
  const { table, result } = await run("analyze", { path: "My sales.csv", question: "The total?" });
  expect([table.columns.amount, result.rows]).toEqual([
    { type: "number", missing: 0, min: -2.5, max: 4, mean: 1, median: 1.5, deviation: 3.27872 },
    [[3]],
  ]);
  expect(prompts()[1]).toContain("no such column");
  await agent.run("Draw and export");
  expect(read("a.csv")).toBe('\ufeffname,amount\r\n"\'=1+1\nx",1.5\r\n<b>,-2.5\r\nc,4\r\n');
  expect([read("a.svg").match(/<rect x/g).length, read("a.svg").includes("<b>")]).toEqual([3, false]);
});

test("research cites only what its sources say, and shows where they differ", async () => {
  const { url, host } = await site({
    "/search": (response) =>
      response.end(
        JSON.stringify({
          results: ["a", "b", "gone"].map((name) => ({ title: name, url: `${url}/${name}` })),
        }),
      ),
    "/a": "<p>The bridge opened in 1932. It is 503 metres long.</p>",
    "/b": "<p>It opened in 1932 too. Its length is 500 metres.</p>",
  });
  const model = [
    {
      claims: [
        { quote: "The bridge opened in 1932.", claim: "Opened 1932" },
        { quote: "It is 503 metres long.", claim: "503 m" },
      ],
    },
    { claims: [{ quote: "It is made of gold.", claim: "Gold" }] },
    { quote: "It opened in 1932 too.", stance: "supports" },
    { quote: "Its length is 500 metres.", stance: "contradicts" },
  ];
  const { report } = await opened(
    research,
    {},
    { model, searchEngine: searxng(url), allowPrivate: [host] },
  ).run("report", { question: "The bridge?" });
  expect(report).toMatch(
    /agree\n\n- Opened 1932.*\[1\].*\[2\].*Disputed\n\n- 503 m.*Against: "Its length.*2\. http.*Not read: \S+gone \(HTTP 404/s,
  );
  expect(report).not.toContain("Gold");
});

test("benchmark runs each answer's code, and estimates pass@k", async () => {
  let tries = 0;
  const model = scriptedModel(() => `\`\`\`js\nconst add = (a, b) => a ${tries++ < 2 ? "+" : "-"} b\n\`\`\``);
  const suite = JSON.stringify({ input: "Write add", test: "if (add(1, 2) !== 3) throw 1" });
  const { result } = await opened(benchmark, { "s.jsonl": suite }, { model }).run("run", {
    path: "s.jsonl",
    tries: 6,
  });
  expect(result).toEqual({ tasks: 1, tries: 6, "pass@1": 0.3333, "pass@5": 1, "pass@6": 1 });
});

test("two files of one name are two tables, and large figures keep their digits", async () => {
  const files = { "old/sales.csv": "n,x\na,1234567\nb,1234568", "new/sales.csv": "n,x\na,1" };
  const { run } = opened(dataAnalysis, files, { sandbox: true });
  const load = async (path) => (await run("describe", { path })).table;
  expect([
    await load("old/sales.csv"),
    await load("new/sales.csv"),
    await load("old/sales.csv"),
  ]).toMatchObject([
    { table: "sales", columns: { x: { mean: 1234567.5 } } },
    { table: "sales_2" },
    { table: "sales" },
  ]);
});
