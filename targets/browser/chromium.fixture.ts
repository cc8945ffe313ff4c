import { createReadStream, existsSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { bundle } from "../suite/host.fixture.js";
import { listen } from "../suite/listen.fixture.js";

/** A name for the loopback that Chromium does not count as secure. */
export const INSECURE_HOST = "insecure.test";
const TYPES = {
  "": "text/html",
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".wasm": "application/wasm",
};

export const installed = (path: string) =>
  fileURLToPath(new URL(`../../node_modules/${path}`, import.meta.url));

/** The headers that make a page cross-origin isolated. */
export const ISOLATED = {
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-embedder-policy": "require-corp",
};

/** Serves text, or `{ file }`, by path, by default with no COOP or COEP header. `requests` lists what was asked for. */
export async function serveFiles(
  find: (path: string) => string | { file: string } | undefined,
  headers = {},
) {
  const requests: string[] = [];
  const server = await listen((request, response) => {
    const path = new URL(request.url, "http://localhost").pathname;
    requests.push(`${request.method} ${path}`);
    const found = find(path);
    if (!found) return response.writeHead(404).end();
    response.setHeaders(new Headers(typeof headers === "function" ? headers(path) : headers));
    response.setHeader("content-type", TYPES[extname(path)] ?? "application/octet-stream");
    if (typeof found === "string") return response.end(found);
    response.setHeader("content-length", statSync(found.file).size);
    return request.method === "HEAD" ? response.end() : createReadStream(found.file).pipe(response);
  });
  return { ...server, requests };
}

/** The files of a site whose page runs `entry`, with the store's worker beside it. */
export async function siteFiles(entry: string, more = {}) {
  return {
    "/": '<!doctype html><script type="module" src="/main.js"></script>',
    "/main.js": await bundle(new URL(entry, import.meta.url)),
    "/store-worker.js": await bundle(new URL("store-worker.ts", import.meta.url)),
    "/sqlite3.wasm": { file: installed("@sqlite.org/sqlite-wasm/dist/sqlite3.wasm") },
    ...more,
  };
}

export async function serveSite(entry = "page.fixture.ts", more = {}) {
  const files = await siteFiles(entry, more);
  return serveFiles((path) => files[path]);
}

/** The program that the variable names, or else the one on the PATH. */
export function findProgram(name: string, variable: string) {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, name));
  const found = process.env[variable] || onPath.find(existsSync);
  if (found) return found;
  throw new Error(`These tests need \`${name}\`. Put it on the PATH, or set ${variable}.`);
}

/** Chromium on a profile folder. It resolves no name but the loopback's. */
export const launchChromium = (profile: string, args: string[] = []) =>
  chromium.launchPersistentContext(profile, {
    executablePath: findProgram("chromium", "CHROMIUM"),
    args: [
      `--host-resolver-rules=MAP ${INSECURE_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
      ...args,
    ],
  });

/** Chromium with a profile of its own on disk, which outlives `restart`. */
export async function startChromium(args: string[] = []) {
  const profile = mkdtempSync(join(tmpdir(), "victor-chromium-"));
  const launch = () => launchChromium(profile, args);
  let context = await launch();
  return {
    async open(url: string) {
      const page = await context.newPage();
      await page.goto(url);
      return page;
    },
    closeTabs: () =>
      Promise.all(
        context
          .pages()
          .slice(1)
          .map((page) => page.close()),
      ),
    async restart() {
      await context.close();
      context = await launch();
    },
    async stop() {
      await context.close();
      rmSync(profile, { recursive: true, maxRetries: 5 });
    },
  };
}

/** Lets the page's origin store only `bytes` more, or with none lifts the limit. */
export async function quotaOf(page) {
  const session = await page.context().newCDPSession(page);
  const { origin } = new URL(page.url());
  return async (bytes?: number) => {
    const { usage } = await session.send("Storage.getUsageAndQuota", { origin });
    await session.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: bytes && usage + bytes });
  };
}
