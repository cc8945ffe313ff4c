import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { DENO } from "../../targets/deno/deno.fixture.js";
import { HANGS, mockServer } from "../../targets/node/cli/cli.fixture.js";
import { installed } from "../installed.fixture.js";

const [, COMMAND] = /^deno (run .*) > /m.exec(readFileSync(new URL("README.md", import.meta.url), "utf8"));

const triaged = (kind) => ({ summary: `A ${kind}`, kind, urgent: kind === "bug" });
const says = (kind) => JSON.stringify(triaged(kind));

/** Runs the README's command. */
function start(app, { url }) {
  const running = promisify(execFile)(DENO, [...COMMAND.split(" "), url], { cwd: app });
  onTestFinished(() => void running.child.kill("SIGKILL"));
  return { child: running.child, ended: running.catch((failed) => failed) };
}

test("carries on after a kill, and asks again only about a note that changed", async () => {
  const app = installed("deno-triage");
  const model = await mockServer([says("bug"), HANGS, says("idea"), says("question"), says("bug")]);
  const killed = start(app, model);
  await expect.poll(() => model.requests.length, { timeout: 60_000 }).toBe(2);
  killed.child.kill("SIGKILL");
  await killed.ended;

  expect(JSON.parse((await start(app, model).ended).stdout)).toEqual([
    { file: "checkout.md", ...triaged("bug") },
    { file: "dark-theme.md", ...triaged("idea") },
    { file: "invoices.txt", ...triaged("question") },
  ]);
  expect(model.requests[2].messages).toEqual(model.requests[1].messages);

  writeFileSync(join(app, "notes/invoices.txt"), "The export is broken.");
  const { stdout } = await start(app, model).ended;
  expect([JSON.parse(stdout).map(({ kind }) => kind), model.requests.length]).toEqual([
    ["bug", "idea", "bug"],
    5,
  ]);
});

test("a note that cannot be triaged gets an error, and the others go on", async () => {
  const app = installed("deno-triage");
  writeFileSync(join(app, "notes/EMPTY.MD"), "\n");
  writeFileSync(join(app, "notes/wide.txt"), "A note", "utf16le");
  const model = await mockServer(["no", "JSON", "here", says("idea"), says("question")]);
  const { code, stdout } = await start(app, model).ended;
  expect(JSON.parse(stdout).map(({ error, kind }) => error ?? kind)).toEqual([
    "The note is empty.",
    expect.stringContaining("JSON"),
    "idea",
    "question",
    expect.stringContaining("UTF-8"),
  ]);
  expect(code).toBe(1);
});
