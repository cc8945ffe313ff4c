// What the release script refuses. A whole release repeats three suites, so CI does not make one.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { workspace } from "../targets/node/scratch.fixture.js";

const SCRIPT = fileURLToPath(new URL("release.mjs", import.meta.url));
const manifest = (prepack) => JSON.stringify({ name: "a", version: "1.2.3", scripts: { prepack } });

test("a release is made of its tag alone, and leaves nothing if a step fails", () => {
  const lock = '{ "name": "a", "lockfileVersion": 3, "packages": {} }';
  const cwd = workspace({ "package.json": manifest("echo as tagged && false"), "package-lock.json": lock });
  const git = (line) =>
    execFileSync("git", `-c user.name=a -c user.email=a@example.com ${line}`.split(" "), { cwd });
  for (const line of ["init -q", "add .", "commit -m a", "tag -a v1.2.3 -m a", "tag v2.0.0"]) git(line);
  writeFileSync(join(cwd, "package.json"), manifest("echo as edited"));
  mkdirSync(join(cwd, "taken"));

  const refusals = {
    "": "Usage",
    HEAD: 'There is no tag "HEAD"',
    "v2.0.0": "has the version 1.2.3",
    "v1.2.3 --out taken": "exists already",
    "v1.2.3 --base localhost/victor-none": "There is no image",
    "v1.2.3 --publish": "Unknown option",
    "v1.2.3": /as tagged.*"Build the package" has failed/s,
  };
  for (const [line, message] of Object.entries(refusals)) {
    const { status, stderr } = spawnSync(process.execPath, [SCRIPT, ...line.split(" ").filter(Boolean)], {
      cwd,
    });
    expect([status, `${stderr}`]).toEqual([1, expect.stringMatching(message)]);
  }
  expect(existsSync(join(cwd, "release"))).toBe(false);
});
