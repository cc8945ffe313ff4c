import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Agent, pathRules, policy } from "../../../src/index.js";
import { scriptedModel } from "../../../src/testing/index.js";
import { callerOf } from "../../../src/tools/caller.fixture.js";
import { committed, git } from "../../../src/tools/git/git.fixture.js";
import { presets, withoutSecrets } from "../../../src/tools/index.js";
import { toolsOn } from "../../../src/tools/tools.fixture.js";
import { dataAnalysis } from "../../../src/verticals/index.js";
import { gitWorktrees, localWorkspace, openStore } from "../index.js";
import { workspace } from "../scratch.fixture.js";

function sandboxed(contents, rules) {
  const tools = toolsOn(contents, { sandbox: true, use: rules && [policy([pathRules(rules)])] });
  return { ...tools, run: (command) => tools.call("shell", { command }) };
}

test("a workspace is sandboxed by default, so its commands need no approval", async () => {
  const { call } = callerOf(presets.default(localWorkspace(workspace({ ".env": "plum" }))));
  expect(await call("shell", { command: "cat .env" })).toMatch(/Permission denied\n.*may hold credentials/);
});

test("no command reads, moves or replaces credentials, also those that came since the last one", async () => {
  const secrets = { "deep/er/.env": "plum", ".aws/credentials": "plum", target: "plum" };
  const { run, read, root } = sandboxed({ ...secrets, ".env/bin/python": "venv", ".env.example": "open" });
  symlinkSync("target", join(root, ".npmrc"));
  symlinkSync("deep/er/.env", join(root, "alias"));
  expect(await run("cat .env/bin/python .env.example")).toBe("venvopen");
  writeFileSync(join(root, "deep/id_rsa"), "plum");
  const commands = [
    "cat alias .npmrc",
    "ln alias hard; cp alias copy; mv .aws aws",
    "grep -R plu .",
    "echo x > alias",
  ];
  for (const command of commands) expect(await run(command)).not.toContain("plum");
  expect(Object.keys(secrets).map(read)).toEqual(Object.values(secrets));
});

test("a test runner cannot print credentials", async () => {
  const code =
    'require("node:test")("a", () => { throw new Error(require("fs").readFileSync(".env", "utf8")); });';
  const { call } = sandboxed({ ".env": "plum", "a.test.js": code });
  expect(await call("run_tests")).toMatch(/EACCES/);
});

test("path rules bind a command", async () => {
  const contents = {
    "diary/a": "plum",
    "node_modules/x/a.bin": "plum",
    "docs/a": "old",
    "docs/b.bin": "plum",
  };
  const { run, read, files } = sandboxed(contents, { deny: ["diary/", "*.bin"], readOnly: ["docs/"] });
  expect(await run("grep -r plu .; cat docs/a")).not.toContain("plum");
  await run("echo x > docs/a; touch docs/new diary/new; mv docs d; rm -r diary; echo x > free");
  expect([read("docs/a"), read("diary/a"), read("free")]).toEqual(["old", "plum", "x\n"]);
  expect([await files.stat("docs/new"), await files.stat("diary/new")]).toEqual([undefined, undefined]);
});

test("git works in the shell until its history holds credentials, and shows no remote's password", async () => {
  const { run, root, call } = sandboxed({ a: "open" });
  committed(root);
  git(root, "remote", "add", "origin", "https://ana:plum@git.example/a");
  expect(await run("git show HEAD:a; git remote get-url origin")).toBe("openhttps://git.example/a");

  writeFileSync(join(root, ".env"), "plum");
  for (const line of ["add .env", "commit -m Oops", "rm .env", "commit -m Mend", "gc"])
    git(root, ...line.split(" "));
  const { shell } = withoutSecrets(await gitWorktrees(root)("member"));
  const inWorktree = async (command) => JSON.stringify(await shell.run(command));
  for (const shown of [
    await run("git show HEAD~:.env"),
    await run("git log -p"),
    await inWorktree("git log -p"),
  ]) {
    expect(shown).toContain("its history may hold credentials");
    expect(shown).not.toContain("plum");
  }
  expect(await call("git_view", { show: "log" })).toContain("Oops");
});

test("with no sandbox, SQL reads no store of threads and changes no read-only database", async () => {
  const use = [policy([pathRules({ readOnly: ["fixed.db"] })])];
  const { call, root, read } = toolsOn({ "fixed.db": "" }, { allowDatabaseWrites: true, use });
  const store = await openStore(join(root, "threads.db"));
  await store.records.write("a", [["b", "plum"]]);
  await store.close();
  const sql = "SELECT * FROM victor_records";
  expect(await call("query_database", { path: "threads.db", sql })).toContain("a store of threads");
  expect(await call("change_database", { path: "fixed.db", sql: "CREATE TABLE a (b)" })).toContain(
    "may not be changed",
  );
  expect(read("fixed.db")).toBe("");
});

test("a loaded table is its owner's, and goes once a rule hides its file", async () => {
  const kit = localWorkspace(workspace({ "pay.csv": "name,pay\nplum,1\n", ".env": "a,b\nplum,1\n" }));
  const call = async (name, args, { owner = "ana", use } = {}) => {
    const model = scriptedModel([{ calls: [{ name, args }] }, "Done."]);
    await new Agent({ model, tools: dataAnalysis.ownTools(kit), use }).run("Go", { owner });
    return model.requests[1].messages.at(-1).parts[0].text;
  };
  const query = (options) => call("query_tables", { sql: "SELECT * FROM pay" }, options);
  expect(await call("load_table", { path: ".env" })).toContain("may hold credentials");
  await call("load_table", { path: "pay.csv" });
  expect(await query()).toContain("plum");
  expect(await query({ owner: "bo" })).toContain("No table is loaded");
  expect(await query({ use: [policy([pathRules({ deny: ["pay.csv"] })])] })).toContain("no such table");
});
