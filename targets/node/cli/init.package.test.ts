import { exec } from "node:child_process";
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { build } from "vite";
import { expect, onTestFinished, test, vi } from "vitest";
import { serveFiles, startChromium } from "../../browser/chromium.fixture.js";
import { DENO } from "../../deno/deno.fixture.js";
import { THOROUGH } from "../../suite/thorough.fixture.js";
import { startWorker } from "../../workers/workerd.fixture.js";
import { project } from "./cli.fixture.js";

const NODE_MODULES = fileURLToPath(new URL("../../../node_modules", import.meta.url));

/** Writes a starter. Without THOROUGH only Node's is installed, and the others borrow our dependencies. */
async function starter(target) {
  const { victor, root, url } = await project(["Hello back"]);
  expect((await victor(["init", target, "app"])).code).toBe(0);
  const own = Object.entries(process.env).filter(
    ([name]) => !/^npm_(?!config_)|^npm_config_(local_)?prefix$/.test(name),
  );
  const cwd = join(root, "app");
  const env = { ...Object.fromEntries(own), MODEL_URL: url, PATH: `${process.env.PATH}:${dirname(DENO)}` };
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
