import { existsSync } from "node:fs";
import { chmod, lstat, mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

const OWNER_ONLY = 0o700;
const OTHERS = 0o007;

/** Makes a project's `.victor`, which other accounts cannot enter and git is told to pass over. */
export async function makeDataFolder(project: string): Promise<void> {
  const rules = join(project, ".victor", ".gitignore");
  await mkdir(dirname(rules), { recursive: true, mode: OWNER_ONLY });
  await closeDataFolder(project);
  if (!existsSync(rules)) await writeFile(rules, "*\n");
}

/** Closes a `.victor` that all can enter. One that only its group can also use was shared on purpose. */
export async function closeDataFolder(project: string): Promise<void> {
  const folder = join(project, ".victor");
  // A cloned project could make it a link to any folder.
  const found = await lstat(folder).catch(() => undefined);
  if (!found?.isDirectory() || !(found.mode & OTHERS) || found.uid !== process.getuid?.()) return;
  await chmod(folder, found.mode & OWNER_ONLY).catch((error) => {
    if (error.code !== "EROFS") throw error;
  });
}
