import { expect, test } from "vitest";
import { collect } from "../../core/agent/agent.fixture.js";
import { seeded } from "../../core/random.fixture.js";
import { Agent, memoryStore, pathRules, policy, storeFiles } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { replaceOnce } from "../files/edit-file.js";
import { presets, smallModelHarness } from "../index.js";
import { editsBetween } from "./edits.js";
import { promising } from "./harness.fixture.js";
import { withKey } from "./keys.js";
import { hunksOf } from "./merge.js";
import { withNameRenamed } from "./renamed.js";

const FOLDER = {
  "package.json": '{\n  "name": "kites",\n  "private": true\n}\n',
  "lib/limits.js":
    "export const MAX_SIZE = 256;\n\nexport function fits(text) {\n  return text.length > MAX_SIZE;\n}\n",
  "lib/use.js": 'import { MAX_SIZE } from "./limits.js";\n\nconsole.log(MAX_SIZE, OTHER_MAX_SIZE);\n',
  "notes.md": "4.2.0\n>>> kite['c'] = 7\nMind the size of step 1.\n",
  "todo.txt": "sew\nfly\n",
  "CHANGELOG.md": "Added MAX_SIZE.\n",
  "private/size.txt": "The secret size is 999\n",
};
const wants = (verb) => [`"The user asks to ${verb}"`, `"They want me to ${verb}"`];
const QUESTION = '"The user asks what"';
const answers = (text) => JSON.stringify({ "answer in a full sentence": text });
const chooses = (line) => JSON.stringify({ "line to change": line });
const changes = (line) => JSON.stringify({ "changed line": line });
const block = (...lines) => ["```", ...lines, "```"].join("\n");

async function run(request, script, { use = [], id, more, start = "OK, I will", ...options } = {}) {
  const files = storeFiles(memoryStore());
  for (const entry of Object.entries({ ...FOLDER, ...more })) await files.write(...entry);
  const scripted = Object.assign(scriptedModel(script.flat()), id && { id });
  const model = promising(scripted, start);
  const tools = presets.default({ files, needsApproval: false, ...options });
  const agent = new Agent({ model, tools, use: [...use, ...smallModelHarness({ files })] });
  const { result } = (await collect(agent.stream(request, { thread: "t" }))).at(-1);
  const read = async (path) => new TextDecoder().decode(await files.read(path));
  return { agent, read, requests: scripted.requests, ...result };
}

test("an answer names its line, and the model sees nothing that a path rule hides", async () => {
  const use = [policy([pathRules({ deny: ["private/"] })])];
  const { text, requests } = await run("What is the maximum size?", [QUESTION, answers("It is 256.")], {
    use,
  });
  expect(text).toBe("It is 256.\n\nlib/limits.js:1: export const MAX_SIZE = 256;");
  expect(JSON.stringify(requests)).not.toContain("999");
});

test.each([
  ["no line has", "It is 512."],
  ["stands in an unrelated example", "The maximum size is 7."],
  ["is a part of an unrelated version", "The maximum size is 4."],
  ["is a thousand times a stray 1", "The maximum size is 1000."],
])("an answer with a number that %s is not given", async (_, answer) => {
  const { text } = await run("What is the maximum size in notes.md?", [QUESTION, answers(answer)]);
  expect(text).toBe("I found nothing in the files that answers this.");
});

test("a message with a value that is taken for a question changes no file, and the answer says so", async () => {
  const script = [wants("explain"), answers("Set MAX_SIZE to 300.")];
  const { text, read } = await run("Explain how to set the maximum size to 300. Change nothing.", script);
  expect(text).toContain("changed no file");
  expect(await read("lib/limits.js")).toBe(FOLDER["lib/limits.js"]);
});

test("a question with the words of a rename changes no file, and a name that is not there is not explained", async () => {
  const script = [
    '"The user asks if the"',
    '"They want me to rename"',
    answers("Yes, MAX_SIZE is now sizeLimit, in lib/size.js."),
  ];
  const { text, read } = await run("Was MAX_SIZE renamed to sizeLimit in lib/size.js", script, {
    start: "Yes, it was",
  });
  expect(text).toMatch(
    /^I found nothing.* is called sizeLimit\. The project's folder has no lib\/size\.js\./,
  );
  expect(await read("lib/limits.js")).toBe(FOLDER["lib/limits.js"]);
});

const RAISE = [wants("change"), chooses("export const MAX_SIZE = 256;")];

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
  expect(requests).toHaveLength(4);
});

test.each([
  ["lacks the value", block("export const MAX_SIZE = 301;")],
  ["multiplies the value", block("export const MAX_SIZE = 300 * 16;")],
  ["breaks the brackets", block("export const MAX_SIZE = (300;")],
  ["is cut off", "```\nexport const MAX_SIZE = 300"],
  ["is only talk", "I have changed it."],
])("a rewrite that %s changes nothing, and the run says so", async (_, reply) => {
  const result = await run("Raise the maximum size to 300", [
    ...RAISE,
    reply,
    changes("export const MAX_SIZE = 256;"),
  ]);
  expect(result).toMatchObject({
    status: "stopped",
    reason: "incomplete",
    text: expect.stringMatching(/^No file was changed/),
  });
  expect(await result.read("lib/limits.js")).toBe(FOLDER["lib/limits.js"]);
});

test("a line that is rewritten keeps its comment", () => {
  const file = ["logging:", "  level: info # or debug"];
  const hunks = hunksOf(file, { start: 0, end: 2, chosen: 1 }, ["logging:", "  level: debug"]);
  expect(hunks).toEqual([{ at: 1, count: 1, lines: ["  level: debug # or debug"] }]);
});

test("a line is deleted only if the request is to remove something", async () => {
  const script = (verb) => [wants(verb), chooses("fly"), block("sew"), block("sew"), "?"];
  expect(await (await run("Turn fly off in todo.txt", script("turn"))).read("todo.txt")).toBe("sew\nfly\n");
  expect(await (await run("Drop fly from todo.txt", script("remove"))).read("todo.txt")).toBe("sew\n");
});

test("if a rewrite fails, code puts in the number", async () => {
  const raised = FOLDER["lib/limits.js"].replace("256", "2048");
  const given = await run("Raise the maximum size from 256 to 2048", [
    ...RAISE,
    "Done.",
    '{"new value": "2048"}',
  ]);
  expect(await given.read("lib/limits.js")).toBe(raised);
  const converted = await run("Raise the maximum size to 2 kB", [
    ...RAISE,
    "Done.",
    changes(raised.split("\n")[0]),
  ]);
  expect(await converted.read("lib/limits.js")).toBe(raised);
});

test("a line that is added to JSON gets its commas", async () => {
  const script = [
    wants("change"),
    chooses('"private": true'),
    block('  "private": true', '  "license": "MIT",', "}"),
  ];
  const { read } = await run('Add the license "MIT" to package.json', script);
  expect(JSON.parse(await read("package.json"))).toEqual({ name: "kites", private: true, license: "MIT" });
});

test("a fix that fails the request's example is taken back, and the next one is kept", async () => {
  const printed = ["false", "false", "true"];
  const shell = {
    async run(command, { onOutput }) {
      if (command.startsWith("node")) onOutput(`=> ${printed.shift()}`);
      return { exitCode: 0, stdout: "", stderr: "" };
    },
  };
  const fix = (sign) => block(`return text.length ${sign} MAX_SIZE;`);
  const script = [wants("fix"), chooses("return text.length > MAX_SIZE;"), fix(">="), fix("<=")];
  const { text, read } = await run('fits("a") gives false, and should be true', script, { shell });
  expect(text).toBe('Changed lib/limits.js at line 4. `fits("a")` gives true, as it should.');
  expect(await read("lib/limits.js")).toBe(FOLDER["lib/limits.js"].replace(">", "<="));
});

test("a rename changes each use, and neither a longer name nor the changelog", async () => {
  const script = [wants("rename"), '{"old name": "MAX_SIZE"}', '{"new name": "LIMIT"}'];
  const { read } = await run("Rename MAX_SIZE to LIMIT", script);
  expect(await read("lib/use.js")).toBe(
    'import { LIMIT } from "./limits.js";\n\nconsole.log(LIMIT, OTHER_MAX_SIZE);\n',
  );
  expect(await read("lib/limits.js")).not.toContain("MAX_SIZE");
  expect(await read("CHANGELOG.md")).toBe(FOLDER["CHANGELOG.md"]);
});

test("the rename of a plain word leaves texts and keys alone", () => {
  const lines = [
    "function fee() {}",
    "const bill = { total, fee: fee(total) };",
    "show(`Shipping fee: $\u007bfee(1)}`);",
    "module.exports = { fee: fee };",
  ];
  expect(withNameRenamed([{ path: "a.js", lines }], "fee", "cost", "").get("a.js")).toEqual([
    "function cost() {}",
    "const bill = { total, fee: cost(total) };",
    "show(`Shipping fee: $\u007bcost(1)}`);",
    "module.exports = { cost: cost };",
  ]);
});

test("a new file is written where the request says", async () => {
  const { text, read } = await run("Create lib/one.js, which exports 1", [
    wants("create"),
    block("export default 1;"),
  ]);
  expect([text, await read("lib/one.js")]).toEqual([
    "Created lib/one.js. Nothing was run to check it.",
    "export default 1;\n",
  ]);
});

test.each([
  ["If I wanted a larger size, which file would I edit?", [QUESTION]],
  ["Is there a way to raise the maximum size?", ['"The user asks if there"']],
  ["Can I set the maximum size to 300?", ['"The user asks if they"', '"They want me to set"']],
])("%s is answered, and changes no file", async (request, start) => {
  const { text, read } = await run(request, [start, answers("MAX_SIZE is 256.")]);
  expect(text).toContain("lib/limits.js:1");
  expect(await read("lib/limits.js")).toBe(FOLDER["lib/limits.js"]);
});

test("a question that is taken for a change cannot bring in the model's own words", async () => {
  const guess = block("export const MAX_SIZE = process.env.SIZE;");
  const script = [...RAISE, guess, guess, chooses("return text.length > MAX_SIZE;"), guess, guess];
  const { read } = await run("Is the maximum size fixed?", script);
  expect(await read("lib/limits.js")).toBe(FOLDER["lib/limits.js"]);
});

test("a request with a name that the project lacks can be a rename, however it was first taken", async () => {
  const script = [wants("fix"), '"They want me to rename MAX_SIZE to SIZE_LIMIT"'];
  const { text, read } = await run("MAX_SIZE reads oddly, let's go with SIZE_LIMIT", script);
  expect(text).toContain("Renamed MAX_SIZE to SIZE_LIMIT in");
  expect(await read("lib/limits.js")).toBe(FOLDER["lib/limits.js"].replaceAll("MAX_SIZE", "SIZE_LIMIT"));
});

test("a rename that was made already is not turned around", async () => {
  const { read } = await run("Rename OLD_SIZE to MAX_SIZE", [
    wants("rename"),
    '{"old name": "OLD_SIZE"}',
    "?",
  ]);
  expect(await read("lib/limits.js")).toBe(FOLDER["lib/limits.js"]);
});

test("a question that names a file which is not there can be for a new file", async () => {
  const request = "Could you write lib/count.js, returning how many kites there are?";
  const script = [
    '"The user asks how"',
    '"They want me to create the file lib/count.js"',
    block("export default 3;"),
  ];
  expect(await (await run(request, script)).read("lib/count.js")).toBe("export default 3;\n");
});

test("a name that is a quoted text in the code is changed as a value, and in that place alone", async () => {
  const more = { "lib/log.js": 'const log = logger("kites");\n', "lib/fly.js": "fly(kites);\n" };
  const script = [
    wants("rename"),
    '{"old name": "kites"}',
    '{"new name": "wings"}',
    chooses('const log = logger("kites");'),
    block('const log = logger("wings");'),
  ];
  const { text } = await run('Change the name of the logger in lib/log.js from "kites" to "wings"', script, {
    more,
  });
  expect(text).toBe("Changed lib/log.js at line 1. Nothing was run to check it.");
});

test.each([
  ["What is the date of 1.2.1?", "On November 1, 2023.", "NEWS.md:1: 1.2.1 (2023-11-01)"],
  ["Which file has the maximum size?", "It is in max_limits.js.", "I found nothing"],
])("%s %s", async (question, answer, wanted) => {
  const more = { "NEWS.md": "1.2.1 (2023-11-01)\n" };
  expect((await run(question, [QUESTION, answers(answer)], { more })).text).toContain(wanted);
});

test("an addition replaces no value", async () => {
  const { reason, text, read } = await run("Add a name for the kite to package.json", [
    wants("add"),
    '{"section": "the top level", "key": "name", "value": "kite"}',
  ]);
  expect([reason, await read("package.json")]).toEqual(["incomplete", FOLDER["package.json"]]);
  expect(text).toContain('has "name": "kites" already');
});

test.each([
  [
    "gets the import of a call that it copies",
    {
      "lib/tail.js":
        'import { cut } from "./cut.js";\nexport function tail(kite) {\n  return cut(kite);\n}\n',
    },
    ["lib/long.js", "export const long = (kite) => cut(kite).length;"],
    'import { cut } from "./cut.js";\n\nexport const long = (kite) => cut(kite).length;\n',
  ],
  [
    "in Go repeats no definition, and has no idle import",
    { "lib/tail.go": "package kites\n\ntype Tail string\n" },
    [
      "lib/long.go",
      "package main",
      'import "fmt"',
      "type Tail string",
      "func Long(t Tail) int { return len(t) }",
    ],
    "package kites\n\nfunc Long(t Tail) int { return len(t) }\n",
  ],
])("a new file %s", async (_, more, [path, ...lines], content) => {
  const request = `Create ${path} with a function that measures a tail`;
  const { read } = await run(request, [wants("create"), block(...lines)], { more });
  expect(await read(path)).toBe(content);
});

test("a key is added to JSON, and a line to a list", async () => {
  const key = await run("Add the license MIT to package.json", [
    wants("add"),
    '{"section": "the top level", "key": "license", "value": "MIT"}',
  ]);
  expect(await key.read("package.json")).toBe(
    '{\n  "name": "kites",\n  "private": true,\n  "license": "MIT"\n}\n',
  );
  const line = await run("Add land to todo.txt", [
    wants("add"),
    '{"new line": "land", "where": "at the end"}',
  ]);
  expect([line.text, await line.read("todo.txt")]).toEqual([
    "Changed todo.txt at line 3.",
    "sew\nfly\nland\n",
  ]);
});

test.each([
  [
    "a.yaml",
    "# top\nweb:\n  port: 1\n\nname: a\n",
    1,
    "host",
    "a: b",
    '# top\nweb:\n  port: 1\n  host: "a: b"\n\nname: a\n',
  ],
  ["a.yml", "web:\n  port: 1\n", undefined, "port", 2, "web:\n  port: 1\nport: 2\n"],
  ["a.toml", 'a = 1\n\n[web]\nhost = "x"\n\n[db]\n', 2, "host", "y", 'a = 1\n\n[web]\nhost = "y"\n\n[db]\n'],
  ["a.toml", "[web]\nport = 1\n", undefined, "on", true, "on = true\n[web]\nport = 1\n"],
  ["a.ini", "[web]\n\n[db]\n", 0, "host", "y", "[web]\nhost = y\n\n[db]\n"],
  ["a.json", '{\n\t"a": {\n\t\t"b": 1\n\t}\n}', 1, "c", 2, '{\n\t"a": {\n\t\t"b": 1,\n\t\t"c": 2\n\t}\n}'],
  ["a.json", '{"a": 1}', undefined, "c", 2, undefined],
  ["a.yaml", "web:\n  port: 1\n", undefined, "web", 2, undefined],
])(
  "a key in %s is set in its section, and the rest keeps its form",
  (path, text, section, key, value, expected) => {
    expect(withKey(path, text.split("\n"), section, key, value)?.join("\n")).toBe(expected);
  },
);

test("the second change of a request is made too, or is said to be undone", async () => {
  const request = "Raise the maximum size to 300 and add 12 to todo.txt";
  const first = [wants("change"), chooses("sew"), block("12", "sew", "fly")];
  const parts = '{"separate instructions": ["Raise the maximum size to 300", "Add 12 to todo.txt"]}';
  const done = await run(request, [...first, parts, ...RAISE, block("export const MAX_SIZE = 300;")]);
  expect([done.status, await done.read("lib/limits.js")]).toEqual([
    "done",
    FOLDER["lib/limits.js"].replace("256", "300"),
  ]);
  const half = await run(request, [...first, parts, wants("change"), "?"]);
  expect([half.reason, half.text]).toEqual([
    "incomplete",
    "Changed todo.txt at line 1.\n\nThis was not done: Raise the maximum size to 300",
  ]);
});

test("a symptom that nothing can check, and that points nowhere, changes no file", async () => {
  const { text, reason } = await run("Long text is let through, whatever its size", [wants("fix")]);
  expect([reason, text]).toEqual([
    "incomplete",
    expect.stringMatching(/^No file was changed. Nothing here can check/),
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
