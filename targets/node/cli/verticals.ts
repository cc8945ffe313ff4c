import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Skill, Vertical } from "../../../src/verticals/index.js";
import { readSkills } from "../../../src/verticals/skills.js";
import { localFiles } from "../files.js";
import { victorHome } from "../home.js";
import { usageError } from "./exit.js";
import { extend } from "./plugins.js";
import { isSpellingOf } from "./spelling.js";
import { note } from "./terminal.js";

const PROJECT_SKILLS = [".agents/skills", ".victor/skills"];

export async function allVerticals(): Promise<Vertical[]> {
  const byName = (list: readonly Vertical[] = []) =>
    Object.fromEntries(list.map((vertical) => [vertical.name, vertical]));
  const table = byName((await import("../../../src/verticals/index.js")).verticals);
  extend(
    table,
    (plugin) => byName(plugin.verticals),
    (vertical) => vertical,
  );
  return Object.values(table);
}

export async function findVertical(name: string): Promise<Vertical | undefined> {
  return (await allVerticals()).find((vertical) => isSpellingOf(vertical.name, name));
}

export async function verticalNamed(name: string): Promise<Vertical> {
  const vertical = await findVertical(name);
  if (vertical) return vertical;
  throw usageError(
    `There is no vertical "${name}". Use ${(await allVerticals()).map((known) => known.name).join(", ")}.`,
  );
}

/** The user's, and then the project's. A skill is only text, so a project's needs no trust. */
export async function localSkills(folder = "."): Promise<(Skill & { from: string })[]> {
  const found: (Skill & { from: string })[] = [];
  for (const [root, inside] of [
    [victorHome(), "skills"],
    ...PROJECT_SKILLS.map((path) => [folder, path]),
  ] as [string, string][]) {
    if (!existsSync(join(root, inside))) continue;
    const { skills, problems, notes } = await readSkills(localFiles(root), inside).catch((error) => ({
      skills: [],
      problems: [error.message],
      notes: [],
    }));
    found.push(...skills.map((skill) => ({ ...skill, from: join(root, inside) })));
    for (const guess of notes) note(guess, "yellow");
    for (const problem of [...problems, ...(await linksOutIn(root, inside))])
      note(`A skill is left out. ${problem}`, "yellow");
  }
  return found;
}

/** A listing leaves these out without a word. */
async function linksOutIn(root: string, inside: string): Promise<string[]> {
  const listed = await localFiles(root)
    .list(inside)
    .catch(() => undefined);
  return (listed ? await readdir(join(root, inside)) : [])
    .filter((name) => !listed?.some((entry) => entry.name === name))
    .map((name) => `${join(root, inside, name)} is a link to another place. Put a copy there.`);
}
