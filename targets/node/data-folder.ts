import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

/** Makes a project's `.victor`, which git is told to pass over. */
export async function makeDataFolder(project: string): Promise<void> {
  const rules = join(project, ".victor", ".gitignore");
  await mkdir(dirname(rules), { recursive: true });
  if (!existsSync(rules)) await writeFile(rules, "*\n");
}
