import { exec } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { build, createServer } from "vite";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { example } from "../../examples/installed.fixture.js";
import { installed, serveFiles, startChromium } from "./chromium.fixture.js";

const SQLITE = "@sqlite.org/sqlite-wasm";
const WLLAMA = "@wllama/wllama";
const BASH = ["just-bash", "sprintf-js", "turndown", "diff"];
const PAGE = '<!doctype html><body><script type="module" src="./main.js"></script>';

const scratch = mkdtempSync(join(tmpdir(), "victor-bundlers-"));
const run = (command, cwd) => promisify(exec)(command, { cwd });
const packed = await run(`npm pack --ignore-scripts --pack-destination "${scratch}"`, installed(".."));
await run(`tar xzf ${packed.stdout.trim().split("\n").at(-1)}`, scratch);
const browser = await startChromium();
afterAll(async () => {
  await browser.stop();
  rmSync(scratch, { recursive: true });
});

/** An application with the packed package, those of its dependencies that a page reaches, and `peers`. */
function project(peers, files) {
  const root = mkdtempSync(join(scratch, "app-"));
  cpSync(join(scratch, "package"), join(root, "node_modules/victor-edge"), { recursive: true });
  for (const name of [
    "valibot",
    "@cfworker/json-schema",
    "aws4fetch",
    "@smithy/core",
    "@smithy/types",
    "jose",
    "ulid",
    "partial-json",
    "eventsource-parser",
    "escape-string-regexp",
    "@huggingface/jinja",
    "hyllama",
    "vscode-jsonrpc",
    "ignore",
    "fastest-levenshtein",
    "jschardet",
    "@exodus/bytes",
    "@noble/ciphers",
    "@noble/hashes",
    ...peers,
  ]) {
    const filter = (path) => !/just-bash\/(vendor|node_modules|dist\/bin)/.test(path);
    cpSync(installed(name), join(root, "node_modules", name), { recursive: true, filter });
  }
  mkdirSync(join(root, "public"));
  for (const [name, text] of Object.entries({
    "package.json": '{ "type": "module" }',
    "index.html": PAGE,
    ...files,
  })) {
    writeFileSync(join(root, name), text);
  }
  return root;
}

async function serveFolder(folder) {
  const site = await serveFiles((path) => {
    const file = join(folder, path === "/" ? "index.html" : path);
    return existsSync(file) ? { file } : undefined;
  });
  onTestFinished(site.stop);
  return site.url;
}

/** Each builds the project, with the steps for the model and the shell if `withAll`, and returns its URL. */
const BUNDLERS = {
  async esbuild(root, withAll) {
    const flags = withAll
      ? `--loader:.wasm=file ${/--alias:[^`\s]+/.exec(example("guides/workspaces", "--alias"))}`
      : "";
    const [bundling, copying] = example("guides/browser", "npx esbuild").split("\n");
    await run(bundling.replace("npx esbuild", `"${installed(".bin/esbuild")}" ${flags}`), root);
    if (existsSync(join(root, "node_modules", SQLITE))) await run(copying, root);
    writeFileSync(join(root, "public/index.html"), PAGE);
    return serveFolder(join(root, "public"));
  },
  async "vite build"(root) {
    await build({ root, logLevel: "error" });
    return serveFolder(join(root, "dist"));
  },
  async "vite dev"(root) {
    const server = await createServer({ root, logLevel: "error", server: { host: "127.0.0.1", port: 0 } });
    await server.listen();
    onTestFinished(() => server.close());
    return server.resolvedUrls.local[0];
  },
};

/** What the page shows in the end. A reply stands in for the model's server. */
async function textAt(url) {
  const tab = await browser.open("about:blank");
  onTestFinished(() => tab.close());
  const json = { choices: [{ message: { content: "Hello back" } }] };
  await tab.route("http://127.0.0.1:8080/**", (route) => route.fulfill({ json }));
  const failed = tab.waitForEvent("pageerror", { timeout: 0 }).then((error) => `${error}`);
  await tab.goto(url);
  const shown = tab.waitForFunction(() => document.body?.textContent, null, { timeout: 0 });
  return Promise.race([failed, shown.then((text) => text.jsonValue())]);
}

const USES_ALL = `
  import { openStore, opfsFiles } from "victor-edge/browser";
  import { virtualShell } from "victor-edge/shell";
  import { model } from "./model.js";

  const steps = [
    openStore("agent").then(() => "opened"),
    virtualShell(opfsFiles()).run("echo ran > a; cat a").then(({ stdout }) => stdout.trim()),
    model.load(),
  ];
  document.body.textContent = (await Promise.all(steps.map((step) => step.catch(({ code }) => code)))).join();`;

for (const [name, serve] of Object.entries(BUNDLERS)) {
  test(`${name}: the manual's page works with SQLite as its only peer`, async () => {
    const root = project([SQLITE], { "main.js": example("guides/browser", "// main.js") });
    expect(await textAt(await serve(root))).toBe("Hello back");
  });

  test(`${name}: the shell runs, and the model's engine is found`, async () => {
    const root = project([SQLITE, WLLAMA, ...BASH], {
      "main.js": USES_ALL,
      "model.js": example("guides/browser", "// model.js"),
      "vite.config.js": example("guides/workspaces", "// vite.config.js"),
    });
    mkdirSync(join(root, "public/models"));
    writeFileSync(join(root, "public/models/smollm2-360m.gguf"), "");
    expect(await textAt(await serve(root, true))).toBe("opened,ran,engine_failed");
  });

  test(`${name}: with no peer installed, each part says what is missing`, async () => {
    const model = `import { embedded } from "victor-edge/browser";
      export const model = embedded("/a.gguf", { wasmURL: "/a.wasm" });`;
    const root = project([], { "main.js": USES_ALL, "model.js": model });
    await expect(textAt(await serve(root))).resolves.toBe(Array(3).fill("missing_dependency").join());
  });
}

test("a page that only opens a store does not bundle the model's engine", async () => {
  const root = project([SQLITE, WLLAMA], { "main.js": example("guides/browser", "// main.js") });
  await BUNDLERS.esbuild(root, false);
  expect(readFileSync(join(root, "public/main.js"), "utf8")).not.toMatch(/wllama/i);
});
