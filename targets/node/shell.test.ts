import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { shellConformance } from "../../src/testing/index.js";
import { workspace } from "./scratch.fixture.js";
import { localShell } from "./shell.js";

for (const { name, run } of shellConformance) test(name, () => run(localShell(workspace())));

/** A process that has ended may linger as a zombie. */
const expectEnded = (pid: string) =>
  expect
    .poll(() => spawnSync("ps", ["-o", "stat=", "-p", `${Number(pid)}`]).stdout.toString())
    .toMatch(/^(Z|$)/);

test("a command sees the path and what it is given, but none of our keys", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ["OPENAI_API_KEY", "HF_TOKEN", "DATABASE_URL", "ANYTHING"]) vi.stubEnv(name, "hunter2");
  const { stdout } = await localShell(workspace(), { env: { GIVEN: "yes" } }).run("env");
  expect(stdout).not.toContain("hunter2");
  expect(stdout).toContain("GIVEN=yes");
  expect(stdout).toContain(`PATH=${process.env.PATH}`);
});

test("an abort also ends a descendant that has a process group of its own", async () => {
  const script = 'console.log(child_process.spawn("sleep", ["30"], { detached: true }).pid)';
  const controller = new AbortController();
  const running = localShell(workspace()).run([process.execPath, "-e", script], {
    signal: controller.signal,
    onOutput: (pid) => controller.abort(pid),
  });
  const pid = await running.catch((reason) => reason);
  expect(pid).toMatch(/^\d+\n$/);
  await expectEnded(pid);
});

test("a background job neither holds up the result nor outlives it", async () => {
  const { stdout, exitCode } = await localShell(workspace()).run("sleep 300 & echo $!");
  expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/^\d+\n$/)]);
  await expectEnded(stdout);
});

test("an empty command is refused", async () => {
  await expect(localShell(workspace()).run([])).rejects.toMatchObject({ code: "invalid_argument" });
});

test("a line runs in bash, which reads none of the user's start-up files", async () => {
  const root = workspace();
  writeFileSync(join(root, ".bashrc"), "export KEY=hunter2\n");
  const shell = localShell(root, { env: { HOME: root } });
  const { stdout } = await shell.run('set -o pipefail; [[ -d . ]] && cat <(echo a{1,2} "[$KEY]")');
  expect(stdout).toBe("a1 a2 []\n");
});

// https://git-scm.com/docs/git-var
test("git waits for no editor, whatever the user's settings name", async () => {
  const shell = localShell(workspace());
  const run = (line) => shell.run(line, { timeoutMs: 20_000 });
  await run(`git init -q && git config user.name Ada && git config user.email ada@example.com
    for key in core.editor sequence.editor core.pager; do git config $key 'sleep 300 #'; done
    for name in a b; do touch $name && git add . && git commit -m $name; done`);
  expect(await run("git commit --allow-empty")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("no editor"),
  });
  for (const line of ["git commit --amend", "git rebase -i HEAD~1", "git revert -e HEAD", "git -p log"])
    expect([line, await run(line)]).toMatchObject([line, { exitCode: 0, timedOut: false }]);
  expect(await run('"$EDITOR" a || echo none | "$PAGER"')).toMatchObject({ stdout: "none\n" });
});
