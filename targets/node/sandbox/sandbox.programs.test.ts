import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { shellConformance } from "../../../src/testing/index.js";
import { toolsOn } from "../../../src/tools/tools.fixture.js";
import { site } from "../../../src/tools/web/site.fixture.js";
import { localShell } from "../index.js";
import { workspace } from "../scratch.fixture.js";

for (const { name, run } of shellConformance) {
  test(`in bubblewrap: ${name}`, () => {
    return run(localShell(workspace(), { sandbox: true }));
  });
}

test("a command writes only to the workspace", async () => {
  const root = workspace({ ".git/config": "old", ".git/hooks/x": "", ".victor/project.db": "old" });
  const [outside, shared] = [workspace({ file: "old" }), workspace({ file: "old" })];
  symlinkSync(outside, join(root, "link"));
  const shell = localShell(root, { sandbox: { read: [shared] } });
  const targets = [
    "inside",
    "../beside",
    "link/file",
    `${outside}/file`,
    `${shared}/file`,
    ".git/config",
    ".git/hooks/pre-commit",
    ".victor/project.db",
  ];
  await shell.run(`mv .git moved; ${targets.map((path) => `echo new > ${path}`).join("; ")}`);

  const read = (path) => (existsSync(path) ? readFileSync(path, "utf8") : "absent");
  const after = targets.map((path) => read(path.startsWith("/") ? path : join(root, path)));
  expect(after).toEqual(["new\n", "absent", "old", "old", "old", "old", "absent", "old"]);
  expect((await shell.run(["cat", `${shared}/file`])).stdout).toBe("old");
});

test("a command reaches the test's server only if the network is allowed", async () => {
  const { url, connections } = await site({ "/": "hello" });
  const get = [process.execPath, "-e", `fetch("${url}").then((r) => r.text()).then(console.log)`];
  const root = workspace();
  expect(await localShell(root, { sandbox: true }).run(get)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("ECONNREFUSED"),
  });
  expect(connections()).toBe(0);
  expect((await localShell(root, { sandbox: { network: true } }).run(get)).stdout).toBe("hello\n");
});

test("a command sees none of the parent's keys, in variables or in the home folder", async () => {
  const home = workspace({ ".aws/credentials": "made-up-key", "bin/tool": "" });
  vi.stubEnv("HOME", home)
    .stubEnv("MADE_UP_API_KEY", "made-up-key")
    .stubEnv("PATH", `${home}:${home}/bin:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { stdout } = await localShell(workspace(), { sandbox: true }).run(
    "env; cat /proc/*/environ ~/.aws/credentials; ls -A ~",
  );
  expect(stdout).not.toContain("made-up-key");
  expect(stdout).toMatch(/bin\n$/);
});

test("a version manager's shim sees which version is chosen, and no other file beside it", async () => {
  const home = workspace({
    ".pyenv/shims/python": "",
    ".pyenv/version": "3.12\n",
    ".pyenv/token": "made-up-key",
  });
  vi.stubEnv("HOME", home).stubEnv("PATH", `${home}/.pyenv/shims:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { stdout } = await localShell(workspace(), { sandbox: true }).run(
    "cat ~/.pyenv/version ~/.pyenv/token",
  );
  expect(stdout).toBe("3.12\n");
});

test("even a daemon ends with its command", async () => {
  const root = workspace();
  await localShell(root, { sandbox: true }).run("(setsid sh -c 'sleep 0.5; touch late' >/dev/null 2>&1 &)");
  await new Promise((resolve) => setTimeout(resolve, 1000));
  expect(readdirSync(root)).toEqual([]);
});

test("where there is no sandbox, nothing runs", async () => {
  const root = workspace();
  vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  onTestFinished(() => void vi.restoreAllMocks());
  await expect(localShell(root, { sandbox: true }).run("touch a")).rejects.toMatchObject({
    code: "sandbox_unavailable",
  });
  expect(readdirSync(root)).toEqual([]);
});

test("git commits from inside", async () => {
  const { call, root } = toolsOn(
    {},
    { sandbox: true, gitAuthor: { name: "Test", email: "test@example.com" } },
  );
  await call("git_change", { action: "init" });
  writeFileSync(join(root, "a"), "");
  expect(await call("git_change", { action: "commit", paths: ["a"], message: "First" })).toMatch(
    /^Committed/,
  );
});
