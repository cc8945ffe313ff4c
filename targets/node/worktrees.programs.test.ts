import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { team } from "../../src/core/teams/index.js";
import { tool } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { presets } from "../../src/tools/index.js";
import { gitWorktrees, localWorkspace } from "./index.js";
import { workspace } from "./scratch.fixture.js";

test("each member edits and runs commands in its own worktree, also after a pause", async () => {
  const top = workspace({ "app/file": "old\n" });
  const git = (line) =>
    execSync(`git -c user.name=Test -c user.email=test@example.com ${line}`, {
      cwd: top,
      encoding: "utf8",
      stdio: "pipe",
    });
  for (const line of ["init", "add .", "commit -m First"]) git(line);
  const root = join(top, "app");
  const model = scriptedModel(({ messages }) => {
    const content = /You are (\w+)/.exec(messages[0].parts[0].text)[1];
    const calls = [
      { name: "write_file", args: { path: "file", content } },
      { name: "shell", args: { command: `cat file; echo x > ${root}/file` } },
    ];
    return messages.length === 1 ? { calls } : messages.at(-1).parts.at(-1).text;
  });
  const options = {
    formation: "parallel",
    members: [{ id: "a" }, { id: "b" }],
    model,
    isolate: gitWorktrees(root, { sandbox: true }),
  };
  const members = team({
    ...options,
    tools: presets.default({ ...localWorkspace(root), needsApproval: true }),
  });

  const { thread, interrupts } = await members.run("Sign the file");
  const { turns } = await members.resume(
    thread,
    Object.fromEntries(interrupts.map(({ id }) => [id, { approved: true }])),
  );
  expect(turns.map(({ output }) => output.trim()[0])).toEqual(["a", "b"]);
  expect(
    [root, ...turns.map((turn) => turn.workspace)].map((folder) =>
      readFileSync(join(folder, "file"), "utf8").trim(),
    ),
  ).toEqual(["old", "a", "b"]);
  expect([git("status --short"), git("branch --list victor/*").match(/victor\/\w/g)]).toEqual([
    "",
    ["victor/a", "victor/b"],
  ]);

  const loose = tool({ name: "deploy", description: "", execute() {} });
  expect(() => team({ ...options, tools: [loose] })).toThrow(/"deploy" declares no ports/);
});
