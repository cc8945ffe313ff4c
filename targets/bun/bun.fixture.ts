import { createRequire } from "node:module";

const SYSTEM = process.platform === "win32" ? "windows" : process.platform;
const CPU = process.arch === "arm64" ? "aarch64" : process.arch;

/** The program in the package that `bun` installs for this machine, so that its install script need not run. */
const BUN = createRequire(import.meta.url).resolve(
  `@oven/bun-${SYSTEM}-${CPU}/bin/bun${SYSTEM === "windows" ? ".exe" : ""}`,
);

/** The command that runs `main.js`. Bun would otherwise download any package that it does not find. */
export const BUN_MAIN = [BUN, "--no-install", "main.js"];

/** Without this, Bun reports a crash to its makers. */
export const BUN_ENV = { ...process.env, DO_NOT_TRACK: "1" };
