import { execSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workspace } from "../scratch.fixture.js";
import { calls, jsonLines, project } from "./cli.fixture.js";

const PLUGIN = {
  "package.json":
    '{ "name": "tides", "version": "1.0.0", "type": "module", "exports": { "import": "./index.js" } }',
  "index.js": `export default {
    name: "tides",
    verticals: [{ name: "harbour", description: "", prompt: "You mind the harbour.", workflows: "w: { nodes: [{ id: moor, type: handler }] }" }],
    tools: () => [{ name: "tide", description: "", effects: ["read"], execute: () => "high" }],
    handlers: { moor: () => "moored" },
    providers: { buoy: (id) => ({ provider: "buoy", id, generate: async () => ({ parts: [{ type: "text", text: id }], finish: "stop", usage: {} }) }) },
    middleware: [{ perceive: () => "Mind the wind." }],
    commands: { ahoy: { summary: "", run: (words, { print }) => print(words.join("-")) } },
  };`,
};

test("a plugin from a tarball adds each kind of thing", async () => {
  const skill = "---\ndescription: Knots\n---\nTie it.";
  const { victor, root, model, requests } = await project([calls("tide", {}), "High.", "Again."], {
    "AGENTS.md": "Use metres.",
    ".agents/skills/knots/SKILL.md": skill,
  });
  const [source, home] = [workspace(PLUGIN), join(root, "../home")];
  mkdirSync(home);
  execSync(
    `npm pack --silent && npm install --offline --no-audit --no-fund --prefix "${home}" ./tides-1.0.0.tgz`,
    { cwd: source },
  );
  writeFileSync(join(home, "config.yaml"), "plugins: tides\n");

  expect(
    jsonLines((await victor(["verticals", "--json"])).stdout)
      .map(({ name }) => name)
      .slice(8),
  ).toEqual(["benchmark", "harbour"]);
  expect((await victor(["run", "--vertical", "Harbour", "-t", "t", ...model, "Tide?"])).stdout).toBe(
    "High.\n",
  );
  await victor(["run", "-t", "t", "More"]);
  expect(requests[2].tools.map((tool) => tool.function.name)).toEqual(["tide", "use_skill"]);
  expect(JSON.stringify(requests[1].messages)).toMatch(
    /You mind the harbour.*Use metres.*Mind the wind.*"high"/,
  );
  expect((await victor(["workflow", "run", "harbour"])).stdout).toContain("moored");
  expect((await victor(["run", "--model", "buoy:bob", "Hi"])).stdout).toBe("bob\n");
  expect((await victor(["ahoy", "a", "b"])).stdout).toBe("a-b\n");
  expect((await victor(["skills"])).stdout).toMatch(/^knots +\.agents\/skills +Knots/m);
});

test("a project's own copy of a plugin runs only once the folder is trusted", async () => {
  const { victor, root } = await project(
    [],
    Object.fromEntries(Object.entries(PLUGIN).map(([name, text]) => [`node_modules/tides/${name}`, text])),
  );
  const configure = (text) =>
    mkdirSync(join(root, "../home"), { recursive: true }) +
    writeFileSync(join(root, "../home/config.yaml"), text);
  configure("plugins: [tides]\n");
  expect(await victor(["verticals"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("is not installed"),
  });
  configure(`plugins: [tides]\ntrusted: [${root}]\n`);
  expect((await victor(["ahoy", "a"])).stdout).toBe("a\n");
});

test("a vertical's own cases run, each in a folder of its own", async () => {
  const { victor, model, requests } = await project([
    calls("search_documents", { query: "ferry" }),
    "At 9:15.",
    "No idea.",
    "house.txt",
  ]);
  const { stdout } = await victor(["eval", "--vertical", "rag", "--embedder", "none", "--json", ...model]);
  expect(JSON.parse(stdout).rows[0].byCase).toEqual({ fact: 1, html: 0, source: 1 });
  expect(requests[1].messages.at(-1).content).toContain("ferry.md");
});

test("a vertical gets no shell under the minimal preset", async () => {
  const { victor, model, requests } = await project(["Hi"]);
  await victor(["run", "--vertical", "coding", "--preset", "minimal", ...model, "Hello"]);
  const names = requests[0].tools.map((tool) => tool.function.name);
  expect(["read_file", "shell", "run_tests"].filter((name) => names.includes(name))).toEqual(["read_file"]);
});

test("a folder is indexed and searched with no embedder", async () => {
  const { victor } = await project([], { "a.md": "The ferry leaves at nine.", "b.md": "Lunch is soup." });
  await victor(["index", "--embedder", "none"]);
  expect((await victor(["search", "ferry", "--embedder", "None"])).stdout).toBe(
    "a.md:1\n  The ferry leaves at nine.\n",
  );
});
