import { exec } from "node:child_process";
import { cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { build } from "vite";
import { expect, onTestFinished, test, vi } from "vitest";
import { seldom } from "../../../scripts/seldom/install.mjs";
import { serveFiles, startChromium } from "../../browser/chromium.fixture.js";
import { DENO } from "../../deno/deno.fixture.js";
import { THOROUGH } from "../../suite/thorough.fixture.js";
import { startWorker } from "../../workers/workerd.fixture.js";
import { project } from "./cli.fixture.js";

const NODE_MODULES = fileURLToPath(new URL("../../../node_modules", import.meta.url));

/** No telemetry, no look for a newer version, and none of the user's own settings or logins. */
const offlineTools = (root) => ({
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true",
  XDG_CONFIG_HOME: join(root, "settings"),
  DENO_NO_UPDATE_CHECK: "1",
});

/** Writes a starter. Without THOROUGH only Node's is installed, and the others borrow our dependencies. */
async function starter(target) {
  const { victor, root, url } = await project(["Hello back"]);
  expect((await victor(["init", target, "app"])).code).toBe(0);
  const own = Object.entries(process.env).filter(
    ([name]) => !/^npm_(?!config_)|^npm_config_(local_)?prefix$/.test(name),
  );
  const cwd = join(root, "app");
  const env = {
    ...Object.fromEntries(own),
    ...offlineTools(root),
    MODEL_URL: url,
    PATH: `${process.env.PATH}:${dirname(DENO)}`,
  };
  const run = async (line) => (await promisify(exec)(line, { cwd, env })).stdout;
  if (THOROUGH || target === "node") await run("npm install --prefer-offline --no-audit --no-fund");
  else {
    cpSync(join(cwd, "vendor"), join(cwd, "node_modules"), { recursive: true });
    symlinkSync(NODE_MODULES, join(root, "node_modules"), "junction");
  }
  return { cwd, url, run, victor };
}

test.each(["node", "deno"])(
  "the starter for %s installs and runs, and is never written over",
  async (target) => {
    const { run, victor } = await starter(target);
    expect(await run("npm start --silent")).toBe("Hello back\n");
    expect((await victor(["init", target, "app"])).code).toBe(2);
  },
);

test("the starter for Workers installs and runs", async () => {
  const { cwd, url } = await starter("workers");
  const worker = await startWorker(pathToFileURL(join(cwd, "main.js")), {
    databases: ["DB"],
    variables: { MODEL: "m", MODEL_URL: url },
  });
  onTestFinished(worker.stop);
  expect((await worker.json("/threads/t/runs", { input: "Hello" })).text).toBe("Hello back");
});

test("the starter for Workers passes wrangler's dry run, with no made-up database id", async () => {
  const { cwd, run } = await starter("workers");
  const wrangler = `node "${seldom("wrangler/bin/wrangler.js")}"`;
  expect(await run(`${wrangler} deploy --dry-run --outfile upload`)).toMatch(/env\.DB .*D1 Database/);
  // A dry run takes any id, but Cloudflare refuses one that is not a database's. With none, wrangler makes one.
  // https://developers.cloudflare.com/changelog/2025-10-24-automatic-resource-provisioning
  const { bindings } = JSON.parse(readFileSync(join(cwd, "upload"), "utf8").match(/^\{"main_module".*/m)[0]);
  expect(bindings.find(({ name }) => name === "DB")).toEqual({ name: "DB", type: "inherit" });
});

test("the starter for Deno passes deno check", async () => {
  const { run } = await starter("deno");
  await expect(run("deno check --no-remote main.ts")).resolves.toBe("");
});

test("the starter for a browser installs and runs", async () => {
  const { cwd } = await starter("browser");
  vi.stubEnv("VITE_MODEL_URL", "http://model.test/v1");
  await build({ root: cwd, logLevel: "error" });
  const fileAt = (path) => join(cwd, "dist", path === "/" ? "index.html" : path);
  const [site, browser] = await Promise.all([
    serveFiles((path) => existsSync(fileAt(path)) && { file: fileAt(path) }),
    startChromium(),
  ]);
  onTestFinished(() => Promise.all([site.stop(), browser.stop()]));
  const page = await browser.open(site.url);
  await page.route("http://model.test/**", (route) =>
    route.fulfill({ json: { choices: [{ message: { content: "Hello back" } }] } }),
  );
  await page.getByLabel("Ask").fill("Hello");
  await page.keyboard.press("Enter");
  await expect.poll(() => page.locator("output").textContent(), { timeout: 30_000 }).toBe("Hello back");
});
