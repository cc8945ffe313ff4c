import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** Every TypeScript file that ships, relative to the root and with forward slashes. */
export function sourceFiles() {
  return ["src", "targets"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true })
      .map((file) => `${folder}/${file.replaceAll("\\", "/")}`)
      .filter((file) => file.endsWith(".ts") && !/\.(test|test-d|fixture|d)\.ts$/.test(file)),
  );
}
