import { expect, test } from "vitest";
import { collect } from "../../core/agent/agent.fixture.js";
import { seeded } from "../../core/random.fixture.js";
import { Agent, memoryStore, pathRules, policy, storeFiles } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { replaceOnce } from "../files/edit-file.js";
import { presets, smallModelHarness } from "../index.js";
import { editsBetween } from "./edits.js";

const FOLDER = {
  "package.json": '{\n  "name": "kites",\n  "private": true\n}\n',
  "lib/limits.js":
    "export const MAX_SIZE = 256;\n\nexport function fits(text) {\n  return text.length > MAX_SIZE;\n}\n",
  "lib/use.js": 'import { MAX_SIZE } from "./limits.js";\n\nconsole.log(MAX_SIZE, OTHER_MAX_SIZE);\n',
  "CHANGELOG.md": "Added MAX_SIZE.\n",
  "private/size.txt": "The secret size is 999\n",
};
const wants = (wish) => `"The user wants to ${wish}."`;
const answers = (text) => JSON.stringify({ "answer in a full sentence": text });
const chooses = (line) => JSON.stringify({ "line to change": line });
const block = (...lines) => ["```", ...lines, "```"].join("\n");

async function run(request, script, { use = [], id, ...options } = {}) {
  const files = storeFiles(memoryStore());
  for (const entry of Object.entries(FOLDER)) await files.write(...entry);
  const model = Object.assign(scriptedModel(script), id && { id });
  const tools = presets.default({ files, needsApproval: false, ...options });
  const agent = new Agent({ model, tools, use: [...use, ...smallModelHarness({ files })] });
  const { result } = (await collect(agent.stream(request, { thread: "t" }))).at(-1);
  const read = async (path) => new TextDecoder().decode(await files.read(path));
  return { agent, read, requests: model.requests, ...result };
}

test("an answer names its line, and the model sees nothing that a path rule hides", async () => {
  const use = [policy([pathRules({ deny: ["private/"] })])];
  const { text, requests } = await run(
    "What is the maximum size?",
    [wants("know something"), answers("It is 256.")],
    { use },
  );
  expect(text).toBe("It is 256.\n\nlib/limits.js:1: export const MAX_SIZE = 256;");
  expect(JSON.stringify(requests)).not.toContain("999");
});

test("an answer with a number from nowhere is not given", async () => {
  const { text } = await run("What is the maximum size?", [wants("know something"), answers("It is 512.")]);
  expect(text).toBe("I found nothing in the files that answers this.");
});

test("a message with a value that is taken for a question changes no file, and the answer says so", async () => {
  const script = [wants("know something"), answers("Set MAX_SIZE to 300.")];
  const { text, read } = await run("Explain how to set the maximum size to 300. Change nothing.", script);
  expect(text).toContain("changed no file");
  expect(await read("lib/limits.js")).toBe(FOLDER["lib/limits.js"]);
});

const RAISE = [wants("change a file"), chooses("export const MAX_SIZE = 256;")];

test("a change waits for approval, and the model is asked nothing twice", async () => {
  const script = [...RAISE, block("export const MAX_SIZE = 300;", "", "export function fits(text) {", "}")];
  const { agent, interrupts, read, requests } = await run("Raise the maximum size to 300", script, {
    needsApproval: true,
  });
  expect(await read("lib/limits.js")).toBe(FOLDER["lib/limits.js"]);
  expect(await agent.resume("t", { [interrupts[0].id]: { approved: true } })).toMatchObject({
    status: "done",
    text: "Changed lib/limits.js at line 1. Nothing was run to check it.",
  });
  expect(await read("lib/limits.js")).toBe(FOLDER["lib/limits.js"].replace("256", "300"));
  expect(requests).toHaveLength(3);
});

test.each([
  ["lacks the value", block("export const MAX_SIZE = 301;")],
  ["breaks the brackets", block("export const MAX_SIZE = (300;")],
  ["is cut off", "```\nexport const MAX_SIZE = 300"],
  ["is only talk", "I have changed it."],
])("a rewrite that %s changes nothing, and the run says so", async (_, reply) => {
  const result = await run("Raise the maximum size to 300", [...RAISE, reply, reply, RAISE[1], reply, reply]);
  expect(result).toMatchObject({
    status: "stopped",
    reason: "incomplete",
    text: expect.stringMatching(/^No file was changed/),
  });
  expect(await result.read("lib/limits.js")).toBe(FOLDER["lib/limits.js"]);
});

test("a line that is added to JSON gets its commas", async () => {
  const script = [
    wants("change a file"),
    chooses('"private": true'),
    block('  "private": true', '  "license": "MIT",', "}"),
  ];
  const { read } = await run('Add the license "MIT" to package.json', script);
  expect(JSON.parse(await read("package.json"))).toEqual({ name: "kites", private: true, license: "MIT" });
});

test("a fix that fails the request's example is taken back, and the next one is kept", async () => {
  const printed = ["false", "false", "true"];
  const shell = {
    async run(_, { onOutput }) {
      onOutput(`=> ${printed.shift()}`);
      return { exitCode: 0, stdout: "", stderr: "" };
    },
  };
  const fix = (sign) => block(`return text.length ${sign} MAX_SIZE;`);
  const script = [wants("fix a bug"), chooses("return text.length > MAX_SIZE;"), fix(">="), fix("<=")];
  const { text, read } = await run('fits("a") gives false, and should be true', script, { shell });
  expect(text).toBe('Changed lib/limits.js at line 4. `fits("a")` gives true, as it should.');
  expect(await read("lib/limits.js")).toBe(FOLDER["lib/limits.js"].replace(">", "<="));
});

test("a rename changes each use, and neither a longer name nor the changelog", async () => {
  const script = [wants("rename something"), '{"old name": "MAX_SIZE", "new name": "LIMIT"}'];
  const { read } = await run("Rename MAX_SIZE to LIMIT", script);
  expect(await read("lib/use.js")).toBe(
    'import { LIMIT } from "./limits.js";\n\nconsole.log(LIMIT, OTHER_MAX_SIZE);\n',
  );
  expect(await read("lib/limits.js")).not.toContain("MAX_SIZE");
  expect(await read("CHANGELOG.md")).toBe(FOLDER["CHANGELOG.md"]);
});

test("a new file is written where the request says", async () => {
  const { text, read } = await run("Create lib/one.js, which exports 1", [
    wants("create a file"),
    block("export default 1;"),
  ]);
  expect([text, await read("lib/one.js")]).toEqual([
    "Created lib/one.js. Nothing was run to check it.",
    "export default 1;\n",
  ]);
});

test("a capable model gets its own request, without the harness's tools", async () => {
  const { text, requests } = await run("What is the size?", ["Large."], { id: "qwen3:32b" });
  expect([text, requests.length]).toEqual(["Large.", 1]);
  expect(requests[0].tools.map(({ name }) => name)).not.toContain("find_lines");
});

test("the edits between two texts turn one into the other, however its lines repeat", () => {
  const random = seeded(24);
  const below = (count) => Math.floor(random.next() * count);
  const line = () => ["a", "b", "", "  }", "a b"][below(5)];
  for (let round = 0; round < 500; round++) {
    const before = ["start", ...Array.from({ length: below(12) }, line)];
    const after = [
      "start",
      ...before.slice(1).flatMap((own) => [[own], [own], [], [line()], [own, line()]][below(5)]),
    ];
    const edited = editsBetween("f", before, after).reduce(
      (text, [, { old_text, new_text }]) => replaceOnce(text, old_text, new_text),
      before.join("\n"),
    );
    expect(edited).toBe(after.join("\n"));
  }
});
