// Windows is imitated: as there, only cmd.exe can start a `.cmd` file, and a bare name finds none.
// https://nodejs.org/api/child_process.html#spawning-bat-and-cmd-files-on-windows
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { installPackages } from "./install.js";
import { inBash } from "./programs.js";
import { workspace } from "./scratch.fixture.js";
import { localShell } from "./shell.js";

const PLATFORM = Object.getOwnPropertyDescriptor(process, "platform");

/** Makes a machine with these files, whose cmd.exe prints the line that it is given and fails. */
function windowsWith(...files) {
  const disk = workspace();
  for (const file of files) {
    mkdirSync(dirname(join(disk, file)), { recursive: true });
    writeFileSync(join(disk, file), "@echo off\r\n");
  }
  writeFileSync(join(disk, "cmd.exe"), '#!/bin/sh\nprintf %s "$*" >&2\nexit 3\n', { mode: 0o755 });

  Object.defineProperty(process, "platform", { value: "win32" });
  vi.stubEnv("comspec", join(disk, "cmd.exe"));
  vi.stubEnv("PATH", join(disk, "cmd"));
  vi.stubEnv("PATHEXT", ".exe;.cmd");
  onTestFinished(() => {
    Object.defineProperty(process, "platform", PLATFORM);
    vi.unstubAllEnvs();
  });
  return disk;
}

test("on Windows a shim on the path starts through cmd.exe, and never one in the workspace", async () => {
  const disk = windowsWith("cmd/npx.cmd", "work/npx.cmd", "work/git.cmd");
  const shell = localShell(join(disk, "work"));
  const { exitCode, stderr } = await shell.run(["npx", "a & b"]);
  expect([exitCode, stderr]).toEqual([3, expect.stringMatching(/\/c .*\/cmd\/npx\.cmd.*"a.* b/)]);
  expect((await shell.run(["git", "status"])).exitCode).toBe(127);
});

test("on Windows the installer starts npm's shim, and reports what it said", async () => {
  const disk = windowsWith("cmd/npm.cmd");
  await expect(installPackages(join(disk, "engine"), ["install"], "", {})).rejects.toThrow(
    /npm\.cmd.*install/,
  );
});

test("on Windows bash is Git's, and not WSL's on the path", () => {
  expect(inBash("dir", join(windowsWith("cmd/bash.exe"), "work"))).toBe("dir");
  const disk = windowsWith("cmd/bash.exe", "cmd/git.exe", "bin/bash.exe");
  expect(inBash("ls", join(disk, "work"))[0]).toBe(join(disk, "bin/bash.exe"));
});
