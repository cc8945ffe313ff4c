import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const PACKAGE = dirname(realpathSync(createRequire(import.meta.url).resolve("deno/package.json")));

/** The program itself, since a signal would not pass the package's launcher. */
export const DENO = join(PACKAGE, process.platform === "win32" ? "deno.exe" : "deno");

/** What docs/guides/deno.md says that each part needs. */
export const FLAGS = {
  libsql:
    "--allow-env=LIBSQL_JS_DEV --allow-sys=cpus,networkInterfaces,hostname --allow-ffi=node_modules --allow-read=data --allow-write=data",
  builtin: "--allow-read=data --allow-write=data",
  files: "--allow-read=work --allow-write=work",
  shell: "--allow-run --allow-env --allow-read=work",
};

/** The command that runs `main.js` with only these flags. A test project's node_modules is a link to ours. */
export function deno(flags: string, ...args: string[]): string[] {
  const words = flags.split(" ").filter(Boolean);
  const granted = words.map((flag) =>
    flag === "--allow-ffi=node_modules" ? `--allow-ffi=${dirname(PACKAGE)}` : flag,
  );
  return [DENO, "run", "--no-prompt", "--cached-only", ...granted, "main.js", ...args];
}
