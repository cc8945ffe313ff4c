// What the command does with its words, its flags and its piped input.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "./cli.fixture.js";

const wide = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const lastMessage = ({ messages }) => messages.at(-1).content;

test("it waits for piped input that is slow, and says so", async () => {
  const { start, model, requests } = await project(["Done."]);
  const { child, ended } = start(["run", "What failed?", ...model]);
  expect((await once(child.stderr, "data"))[0]).toContain("Waiting for the piped input");
  child.stdin.end("error E4417\n");
  expect((await ended).code).toBe(0);
  expect(lastMessage(requests[0])).toBe("What failed?\n\nerror E4417");
});

test("piped input may be UTF-16 or Windows-1252, and a guess is named", async () => {
  const { victor, model, requests } = await project(["a", "b", "c"]);
  expect((await victor(["run", ...model], wide("Köln"))).stderr).not.toContain("was read as");
  for (const command of ["run", "chat"]) {
    const { stderr } = await victor([command, ...model], Buffer.from("Köln\r\n", "latin1"));
    expect(stderr).toContain("The piped input was read as Windows-1252");
  }
  expect(requests.map(lastMessage)).toEqual(["Köln", "Köln", "Köln"]);
});

test.each([
  ["mcp show", 'there is no file "show"'],
  ["serve start", 'there is no file "start"'],
  ["ui open", 'there is no file "open"'],
  ["config set model x", 'There is no command "config"'],
  ["session show abc", 'Did you mean "victor sessions"'],
  ["flow.yaml", 'There is no command "flow.yaml"'],
  ["pull list", "list"],
  ["run hi --model a:b -m c:d", "--model is given more than once"],
  ["sessions --db a --db b", "--db is given more than once"],
])("victor %s is a usage error, and fetches nothing", async (line, message) => {
  const { victor, root } = await project();
  expect(await victor(line.split(" "))).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(existsSync(join(root, "../home"))).toBe(false);
});

test("eval runs each --model, and one whose trials were all errors has no score", async () => {
  const cases = wide('{"input":"Where?","expected":"Köln"}\r\n');
  const { victor, model, requests, read } = await project(["Köln", 400, "Köln", 400], { "c.jsonl": cases });
  const args = ["eval", "c.jsonl", ...model, "--model", "openai-compatible:other"];
  const { code, stdout } = await victor([...args, "--html", "r.html"]);
  expect(requests.map(({ model }) => model)).toEqual(["mock:1b", "other"]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/mock:1b +plain +100\.0.*\n.*other +plain +none +0 +1 /);
  expect(read("r.html")).toContain("other</td><td>plain</td><td>none</td>");
  const { rows } = JSON.parse((await victor([...args, "--json"])).stdout);
  expect(rows.map(({ score }) => score?.mean)).toEqual([1, undefined]);
});

test("a workflow's question shows when its time ends", async () => {
  const flow = "workflows:\n  w:\n    nodes:\n      - { id: a, type: hitl, prompt: Ship?, timeout: 600 }\n";
  const { victor } = await project([], { "w.yaml": flow });
  expect((await victor(["workflow", "run", "w.yaml"])).stderr).toMatch(/Answer by \d{4}-\d\d-\d\d \d\d:\d\d/);
});

test("MCP settings may be pasted in a fence, and their numbers stay as typed", async () => {
  const args = '["-e", "console.error(process.argv.slice(1).join())", 3.10, 12345678901234567890]';
  const settings = `\`\`\`json\n{"mcpServers": {"a": {"command": ${JSON.stringify(process.execPath)}, "args": ${args}}}}\n\`\`\``;
  const { victor, model } = await project([], { "mcp.json": wide(settings) });
  expect((await victor(["run", "Hi", "--mcp", "mcp.json", ...model])).stderr).toContain(
    "3.10,12345678901234567890",
  );
});
