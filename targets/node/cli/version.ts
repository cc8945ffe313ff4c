import { createRequire } from "node:module";

export function version(): string {
  return createRequire(import.meta.url)("victor-edge/package.json").version;
}
