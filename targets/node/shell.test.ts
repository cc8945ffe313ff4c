import { spawnSync } from "node:child_process";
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
