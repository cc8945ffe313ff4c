import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { systemPrompt } from "../../targets/node/cli/system-prompt.js";
import { secretFilesOf } from "../../targets/node/cli/toolbox.js";
import { localFiles, localShell } from "../../targets/node/index.js";
import { workspace } from "../../targets/node/scratch.fixture.js";
import { secretLimits } from "../core/agent/secret-files.js";
import { commandCheck, completion } from "../core/evaluation/index.js";
import { openIndex } from "../embeddings.js";
import { Agent, pathRules, policy } from "../index.js";
import { scriptedModel } from "../testing/index.js";
import { readSkills } from "../verticals/index.js";
import { callerOf } from "./caller.fixture.js";
import { presets } from "./index.js";
import { toolsOn } from "./tools.fixture.js";
import { virtualShell } from "./virtual-shell/index.js";

const SECRET = "DB_PASSWORD=made-up-plum-4417\n";

test("the usual names count as credentials, and their harmless neighbours do not", () => {
  const { isHidden } = secretLimits();
  const secret = `.env app/.ENV .env.local prod.env .dev.vars id_ed25519 tls/server.key localhost-key.pem .npmrc .netrc
    .aws/credentials home/.ssh/work .kube/config terraform.tfstate .victor/project.db-wal .git/config
    .git/modules/lib/config service-account-prod.json`;
  const plain = `.env.example .env.local.sample id_ed25519.pub fullchain.pem cacert.pem env.ts keys.ts credentials.py
    .env/bin/python node_modules/tls/test.key .victor/skills .victor/skills/a.yaml .git/HEAD config`;
  expect(secret.split(/\s+/).filter((path) => !isHidden(path))).toEqual([]);
  expect(plain.split(/\s+/).filter(isHidden)).toEqual([]);
});

test.each([
  ["read_file", { path: ".env" }],
  ["read_file", { path: "t/../alias" }],
  ["read_file", { path: "linked/.env" }],
  ["search", { query: "PASSWORD" }],
  ["search", { query: "PASSWORD", path: ".env" }],
  ["diff_files", { from: "a", to: ".env" }],
  ["edit_file", { path: ".env", old_text: "DB_PASSWORD=x", new_text: "y" }],
  ["apply_patch", { patch: "--- a/.env\n+++ b/copy\n@@ -1 +1,2 @@\n+x" }],
  ["move_file", { from: ".env", to: "copy" }],
  ["write_file", { path: ".env", content: "x" }],
  ["delete_file", { path: ".env" }],
  ["run_code", { code: "files", paths: [".env"] }],
  ["verify_claims", { claims: [{ path: ".env", quote: "DB" }] }],
  ["query_database", { path: ".env" }],
])("%s %j says why it leaves a file of credentials alone", async (name, args) => {
  const { call, read, root, files } = toolsOn({ ".env": SECRET, a: "a\n", "linked/real": "x" });
  symlinkSync(".env", join(root, "alias"));
  symlinkSync("real", join(root, "linked/.env"));
  const shown = await call(name, args);
  expect(shown).toContain("may hold credentials");
  expect(shown).not.toContain("plum");
  expect([read(".env"), await files.stat("copy")]).toEqual([SECRET, undefined]);
});

test("a template's credentials are not copied, and the scanner names one without its value", async () => {
  const { call, files } = toolsOn({ "t/.env": SECRET, "t/a": "a" });
  await call("scaffold", { template_path: "t", to: "new" });
  expect(await files.list("new")).toEqual([{ name: "a", kind: "file" }]);
  const report = await call("scan_security");
  expect([report.includes("t/.env:1"), report.includes("plum")]).toEqual([true, false]);
});

test("a new .env can be made and undone", async () => {
  const { call, files } = toolsOn();
  expect(await call("write_file", { path: ".env", content: "A=1" })).toBe("Created .env.");
  await call("undo_changes");
  expect(await files.list(".")).toEqual([]);
});

test("secretFiles adds to the list and takes from it", async () => {
  const { call } = toolsOn({ ".env": "A=1", "vault/a": SECRET }, { secretFiles: ["!.env", "vault/"] });
  expect(await call("read_file", { path: ".env" })).toBe("A=1");
  expect(await call("read_file", { path: "vault/a" })).toContain("may hold credentials");
});

test("the command adds its own database, and what VICTOR_SECRET_FILES says", () => {
  vi.stubEnv("VICTOR_SECRET_FILES", "!.env, vault/");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { isHidden } = secretLimits(secretFilesOf({ db: "data/[my] threads.db" }));
  const paths = ["data/[my] threads.db-wal", "vault/a", ".env", "data/other.db"];
  expect(paths.map(isHidden)).toEqual([true, true, false, false]);
});

test("an index gives up the credentials that it already holds", async () => {
  const index = await openIndex({ embedder: "none" });
  await index.sync([{ id: ".env", text: SECRET }]);
  const { call } = toolsOn({ ".env": SECRET }, { index });
  expect(await call("search_by_meaning", { query: "DB_PASSWORD" })).toBe("No matches.");
  expect(await index.list()).toEqual([]);
});

test("neither AGENTS.md nor a skill leads to credentials", async () => {
  const root = workspace({ "a/.env": SECRET, "a/SKILL.md": "---\ndescription: A\n---\nRead .env" });
  symlinkSync("a/.env", join(root, "AGENTS.md"));
  const files = localFiles(root);
  expect(await systemPrompt(files)).not.toContain("plum");
  await expect((await readSkills(files)).skills[0].read(".env")).rejects.toMatchObject({
    code: "secret_file",
  });
});

test("the virtual shell keeps credentials and path rules, with nobody asked", async () => {
  const files = localFiles(workspace({ "a/.env": SECRET, diary: "plum", fixed: "old" }));
  const use = [policy([pathRules({ deny: ["diary"], readOnly: ["fixed"] })])];
  const { call } = callerOf(presets.default({ files, shell: virtualShell(files) }), use);
  for (const command of [
    "cat diary",
    "grep -r plum .",
    "cp -r a b; mv a c; cat b/.env c/.env",
    "echo x > fixed",
  ])
    expect(await call("shell", { command })).not.toContain("plum");
  expect(await call("shell", { command: "cat fixed a/.env" })).toMatch(/old.*may hold credentials/s);
  expect((await files.stat("a/.env")).size).toBe(SECRET.length);
});

test("a check's command cannot show credentials to the model", async () => {
  const shell = virtualShell(localFiles(workspace({ ".env": SECRET })));
  const model = scriptedModel(() => "Done");
  await new Agent({ model, use: [completion([commandCheck(shell, "cat .env; exit 1")])] }).run("Go");
  expect(JSON.stringify(model.requests)).toContain("may hold credentials");
  expect(JSON.stringify(model.requests)).not.toContain("plum");
});

test("a command inherits no variable that only looks like a path", async () => {
  const secret = {
    FOO_TOKEN_PATH: "/run/plum",
    HOOK_PATH: "/services/plum",
    VAULT_HOME: "/plum",
    APP_HOME: "plum",
    LC_API: "plum",
    PYTHONPATH: "https://ana:plum@packages.example",
  };
  for (const [name, value] of Object.entries({ ...secret, JAVA_HOME: "/opt/java" })) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { stdout } = await localShell(workspace()).run("env");
  expect([stdout.includes("plum"), stdout.includes("JAVA_HOME=/opt/java")]).toEqual([false, true]);
});

test("a private key is kept back under any name, unless it is allowed", async () => {
  const files = localFiles(workspace({ notes: "-----BEGIN OPENSSH PRIVATE KEY-----\nmade-up-plum\n" }));
  const read = (options) =>
    callerOf(presets.minimal({ files, ...options })).call("read_file", { path: "notes" });
  expect(await read({})).toMatch(/may hold credentials/);
  expect(await read({ secretFiles: ["!notes"] })).toContain("plum");
});
