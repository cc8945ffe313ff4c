import { execFile } from "node:child_process";
import { cp, mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { seldom } from "../../scripts/seldom/install.mjs";
import { THOROUGH } from "../suite/thorough.fixture.js";
import { jsonLines } from "./cli/cli.fixture.js";
import { TEST_MODEL, useTestHome } from "./models/servers.fixture.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const TSC = join(ROOT, "node_modules/typescript/bin/tsc");

const PROGRAM = `
import { Agent, jsonSchema, tool } from "victor-edge";
import { localFiles, openStore } from "victor-edge/node";
import { scriptedModel } from "victor-edge/testing";
import { presets } from "victor-edge/tools";

declare global {
  type Buffer = Uint8Array; // The MCP SDK's own types name it.
}

const double = tool({
  name: "double",
  description: "Doubles a number",
  input: jsonSchema<{ n: number }>({ type: "object" }),
  execute: ({ n }) => n * 2,
});
const model = scriptedModel([{ calls: [{ name: "search", args: { query: "h.ron", regex: true, path: "notes.txt" } }] }, "Found."]);
const store = await openStore("agent.db");
const tools = [double, ...presets.minimal({ files: localFiles(".") })];
const result = await new Agent({ model, store, tools }).run("Look");
// @ts-expect-error This would pass if the types had come as any.
result.status satisfies number;
console.log(result.status, JSON.stringify(model.requests[1]?.messages.at(-1)));
await store.close();
`;

let scratch: string;
let source: string;

async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  // Under "npm run" these would point a nested npm at this repository.
  const own = Object.entries(process.env).filter(
    ([name]) => !/^npm_(?!config_)|^npm_config_(local_)?prefix$/.test(name),
  );
  const running = promisify(execFile)(program, args, { cwd, env: Object.fromEntries(own) });
  running.child.stdin?.end();
  const { stdout } = await running.catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** A repository of the working tree as it is now, so that the test covers what is not yet committed. */
beforeAll(async () => {
  useTestHome();
  scratch = await mkdtemp(join(tmpdir(), "victor-install-"));
  source = join(scratch, "source");
  const list = async (...flags: string[]) => (await run(ROOT, "git", "ls-files", "-z", ...flags)).split("\0");
  const deleted = await list("--deleted");
  for (const file of await list("--cached", "--others", "--exclude-standard")) {
    if (!deleted.includes(file)) await cp(join(ROOT, file), join(source, file));
  }
  await run(source, "git", "init");
  await run(source, "git", "add", "--all");
  await run(
    source,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.com",
    "commit",
    "-m",
    "Copy",
  );
});

afterAll(() => rm(scratch, { recursive: true, force: true }));

const SPECS = {
  async tarball() {
    if (process.env.VICTOR_TARBALL) return process.env.VICTOR_TARBALL; // that of a release
    await symlink(join(ROOT, "node_modules"), join(source, "node_modules"), "junction");
    const name = (await run(source, "npm", "pack", "--silent")).trim().split("\n").at(-1);
    return join(source, name);
  },
  git: async () => `git+${pathToFileURL(source)}`,
};

describe.each(THOROUGH ? ["tarball", "git"] : ["tarball"])("installed from %s", (kind) => {
  let app: string;
  let spec: string;

  beforeAll(async () => {
    app = join(scratch, kind);
    await mkdir(app);
    await writeFile(join(app, "package.json"), '{ "private": true, "type": "module" }');
    await writeFile(join(app, "notes.txt"), "The password is heron.\n");
    spec = await SPECS[kind]();
    await run(app, "npm", "install", "--no-audit", "--no-fund", spec);
  });

  test("every entry point imports, and a typed program compiles and runs", async () => {
    const { exports } = JSON.parse(await readFile(join(ROOT, "package.json"), "utf8"));
    // A worker is a script for a browser to start, which the bundler tests do. Temporal and React are optional peers.
    const entries = Object.keys(exports).filter((entry) => !/\.json$|worker$|temporal|react/.test(entry));
    const imports = entries.map((entry) => `import "victor-edge${entry.slice(1)}";`);
    await writeFile(join(app, "main.ts"), imports.join("\n") + PROGRAM);
    await run(
      app,
      process.execPath,
      TSC,
      "--strict",
      "--module",
      "nodenext",
      "--target",
      "es2022",
      "main.ts",
    );
    expect(await run(app, process.execPath, "main.js")).toMatch(
      /^done .*notes\.txt:1: The password is heron/,
    );
  });

  test.runIf(kind === "tarball")("publint and are-the-types-wrong find nothing", async () => {
    expect(await run(app, seldom(".bin/publint"), "run", spec, "--strict")).toContain("All good");
    expect(await run(app, seldom(".bin/attw"), spec, "--profile", "esm-only")).toContain("(ESM)");
  });

  test("victor run works on the embedded model, with no server", async () => {
    const victor = join(app, "node_modules/.bin/victor");
    const flags = ["--model", `embedded:${TEST_MODEL}`, "--preset", "minimal", "--json"];
    const events = jsonLines(await run(app, victor, "run", "What is the password in notes.txt?", ...flags));
    expect(events.at(-1).result).toMatchObject({ status: "done", text: expect.stringMatching(/\w/) });
    expect(events.find(({ type }) => type === "usage").model).toBe(`embedded:${TEST_MODEL}`);
  });
});
