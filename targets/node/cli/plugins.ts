import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { resolve as resolveImport } from "import-meta-resolve";
import { messageOf } from "../../../src/core/errors.js";
import type { Plugin } from "../../../src/verticals/index.js";
import { victorHome } from "../home.js";
import { isWithin } from "../sandbox/view.js";
import { usageError } from "./exit.js";
import { configPath, readConfig } from "./profiles.js";

/** Those that the user's config names, once `loadPlugins` has run. */
export const plugins: Plugin[] = [];

const fromHome = (path: string) => resolve(victorHome(), path.replace(/^~(?=[\\/]|$)/, homedir));

/** Whether the user's config lets code of this folder run unasked. */
export async function isTrusted(folder = "."): Promise<boolean> {
  const { trusted } = await readConfig();
  return trusted
    .map(fromHome)
    .some((path) => existsSync(path) && isWithin(realpathSync(path), realpathSync(folder)));
}

/** A name is looked for from the user's home, and from the project only if that is trusted. A path is never the project's. */
export async function loadPlugins(): Promise<void> {
  // A mistake in the file is reported by whichever command needs it, and must not break the others.
  const names = await readConfig().then(
    (config) => config.plugins,
    () => [],
  );
  const folders = [victorHome(), ...(names.length && (await isTrusted()) ? [resolve(".")] : [])];
  for (const name of names) {
    const entry = /^[.~/\\]|^\w:/.test(name)
      ? pathToFileURL(fromHome(name)).href
      : folders.map((folder) => installedIn(folder, name)).find(Boolean);
    if (!entry)
      throw usageError(
        `The plugin "${name}" of ${configPath()} is not installed. Run: npm install --prefix ${victorHome()} ${name}`,
      );
    const { default: plugin } = await import(entry).catch((error) => {
      throw usageError(`The plugin "${name}" could not be loaded: ${messageOf(error)}`);
    });
    if (typeof plugin?.name !== "string")
      throw usageError(`The plugin "${name}" must export, as its default, an object with a name.`);
    plugins.push(plugin);
  }
}

/** Only in that folder's own node_modules. Node would also look in those above it, which may be a project's. */
function installedIn(folder: string, name: string): string | undefined {
  return existsSync(join(folder, "node_modules", name))
    ? resolveImport(name, pathToFileURL(join(folder, "package.json")).href)
    : undefined;
}

/** Adds what the plugins have of one kind to a table of ours. */
export function extend<Own, Given>(
  table: Record<string, Own>,
  given: (plugin: Plugin) => Readonly<Record<string, Given>> | undefined,
  adapt: (value: Given) => NoInfer<Own>,
): void {
  for (const plugin of plugins) {
    for (const [name, value] of Object.entries(given(plugin) ?? {})) {
      if (Object.keys(table).some((taken) => taken.split(" ")[0] === name))
        throw usageError(`The plugin "${plugin.name}" adds "${name}", and that name is taken.`);
      table[name] = adapt(value);
    }
  }
}
