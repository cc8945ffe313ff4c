import { cp, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { getOwn } from "../../../../src/core/json.js";
import { usageError } from "../exit.js";
import type { Command } from "../flags.js";
import { note, print } from "../terminal.js";

const VENDORED = "vendor/victor-edge";
const IGNORED = "node_modules\n*.db*\n/data\n/dist\n.wrangler\n";

/** What each starter's package.json has besides this package. */
const STARTERS: Record<string, { scripts: object; dependencies?: object; devDependencies?: object }> = {
  node: { scripts: { start: "node main.js" } },
  deno: {
    scripts: {
      start:
        "deno run --allow-read=. --allow-write=data --allow-net=127.0.0.1 --allow-env=MODEL,MODEL_URL main.ts",
    },
  },
  workers: {
    scripts: { start: "wrangler dev", deploy: "wrangler deploy" },
    // The first that creates a database which has no id.
    // https://developers.cloudflare.com/changelog/2025-10-24-automatic-resource-provisioning
    devDependencies: { wrangler: "^4.45.0" },
  },
  browser: {
    scripts: { start: "vite", build: "vite build" },
    dependencies: { "@sqlite.org/sqlite-wasm": "3.55.0-build1" },
    devDependencies: { vite: "^8.0.0" },
  },
};

export const init: Command = {
  summary: "Write a starter project for node (the default), deno, workers or browser",
  operands: ["[target]", "[folder]"],
  flags: ["from"],
  async run([given = "node", folder = "my-agent"], { from }) {
    const target = given.toLowerCase();
    const starter = getOwn(STARTERS, target);
    if (!starter)
      throw usageError(`There is no starter "${given}". Use ${Object.keys(STARTERS).join(", ")}.`);
    await mkdir(folder, { recursive: true });
    if ((await readdir(folder)).some((name) => name !== ".git"))
      throw usageError(`"${folder}" is not empty. Name a new folder.`);

    const own = dirname(createRequire(import.meta.url).resolve("victor-edge/package.json"));
    await cp(join(own, "starters", target), folder, { recursive: true });
    if (!from) await vendor(own, join(folder, VENDORED));
    const dependencies = { ...starter.dependencies, "victor-edge": from ?? `file:${VENDORED}` };
    await writeJson(join(folder, "package.json"), {
      private: true,
      type: "module",
      ...starter,
      dependencies,
    });
    await writeFile(join(folder, ".gitignore"), IGNORED);
    print(folder);
    note(
      "In that folder, run: npm install && npm start\nIt asks Ollama for qwen3:4b. The top of its main file says how to change that.",
    );
  },
};

/** A copy of this very version, so that the project needs no registry to have it. */
async function vendor(from: string, to: string): Promise<void> {
  const { scripts, devDependencies, ...manifest } = JSON.parse(
    await readFile(join(from, "package.json"), "utf8"),
  );
  for (const part of [...manifest.files, "LICENSE"])
    await cp(join(from, part), join(to, part), { recursive: true });
  await writeJson(join(to, "package.json"), manifest);
}

const writeJson = (path: string, value: object) => writeFile(path, `${JSON.stringify(value, null, 2)}\n`);
