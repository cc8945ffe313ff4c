import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { localFiles, localShell, localWorkspace } from "../../targets/node/index.js";
import { Agent } from "../index.js";
import { scriptedModel } from "../testing/index.js";
import { RECORDED, UNRECORDED } from "./files/undo-turns.js";
import { presets, searxng } from "./index.js";
import { virtualShell } from "./virtual-shell/index.js";

const names = (tools) => tools.map(({ name }) => name);
const files = localFiles(".");

test("a preset has only the tools whose ports it is given", () => {
  const five = ["read_file", "list_files", "search", "write_file", "edit_file"];
  expect(names(presets.minimal(localWorkspace(".")))).toEqual(five);
  expect(names(presets.default({ files }))).toEqual([
    ...five,
    "apply_patch",
    "move_file",
    "delete_file",
    "undo_changes",
  ]);
  expect(names(presets.default({ files, shell: virtualShell(files) })).slice(9)).toEqual(["shell"]);
  expect(names(presets.default(localWorkspace("."))).slice(9)).toEqual([
    "repo_map",
    "find_symbol",
    "git_view",
    "shell",
    "run_tests",
  ]);
  for (const preset of Object.values(presets)) expect(() => preset({})).toThrow(/needs `files`/);
});

test("airgapped has a shell only if that cannot reach a network", () => {
  const toolsWith = (shell) => presets.airgapped({ ...localWorkspace("."), shell });
  for (const shell of [localShell("."), localShell(".", { sandbox: { network: true } })])
    expect(toolsWith(shell).flatMap(({ effects }) => effects)).not.toContain("exec");
  for (const shell of [localShell(".", { sandbox: true }), virtualShell(files)]) {
    expect(names(toolsWith(shell))).toContain("shell");
    expect(toolsWith(shell).flatMap(({ effects }) => effects)).not.toContain("network");
  }
});

test("what an airgapped tool has read never goes to a remote model", async () => {
  const model = scriptedModel([{ calls: [{ name: "read_file", args: { path: "LICENSE" } }] }, "done"]);
  const agent = new Agent({ model: { ...model, local: false }, tools: presets.airgapped({ files }) });
  await expect(agent.run("go")).rejects.toMatchObject({ code: "local_only" });
  expect(model.requests).toHaveLength(1);
});

test("the docs name every tool", () => {
  const all = presets.full({
    ...localWorkspace(".", { sandbox: false }),
    ...{ index: {}, browser: {}, docker: localShell("."), searchEngine: searxng("http://search.test") },
    ...{
      jira: {},
      slack: {},
      teams: {},
      workflows: { a: {} },
      allowDatabaseWrites: true,
      languageServers: [{}],
    },
  });
  const known = [...RECORDED, ...UNRECORDED];
  expect(
    names(all).filter((name) => !known.includes(name)),
    "tools that undo does not know",
  ).toEqual([]);
  const docs = readFileSync("docs/reference/tools.md", "utf8");
  expect(names(all).filter((name) => !docs.includes(`\`${name}\``))).toEqual([]);
  expect(new Agent({ model: scriptedModel([]), tools: all }).tools).toHaveLength(50);
});
