// Reads a repository's uncommitted changes whole, file by file.
import type { Section } from "../shared/parts.js";
import { textOf, type WholeReader } from "../shared/whole-output.js";

const MAX_NEW_FILES = 2000;
/** Where a file's changes begin, as the git program writes it and as isomorphic-git does. */
const FILE_STARTS = { program: /^(?=diff --)/m, portable: /^(?=--- .*\n\+\+\+ )/m };
const NO_LINES = /^(?:Binary files .* differ|A binary file\.|[+-]Subproject commit \w+)$/m;

export interface Changes {
  sections: Section[];
  /** Each change that has no text to show, with the reason. */
  unseen: string[];
}

/** Git puts an unusual name in quotes, with the escapes of C. */
function unquoted(name: string): string {
  try {
    return name.startsWith('"') ? JSON.parse(name) : name;
  } catch {
    return name;
  }
}

function pathOf(diff: string): string {
  const [, name = "a file"] =
    /^(?:\+\+\+|rename to) (?!\/dev\/null)(.+?)\t?$/m.exec(diff.split(/^@@/m, 1)[0] as string) ??
    /^--- (?!\/dev\/null)(.+?)\t?$/m.exec(diff) ??
    /^diff --git .* ("?b\/.+)$/m.exec(diff) ??
    /^(.+)/.exec(diff) ??
    [];
  return unquoted(name).replace(/^[ab]\//, "");
}

export async function diffOf(read: WholeReader, show: "staged" | "diff"): Promise<Changes> {
  const output = textOf(await read("git_view", { show }));
  // The tool names files of credentials in a last line between brackets, which no line of a diff has.
  const [note = "", withheld] = /\n\[(.+)\]$/.exec(output) ?? [];
  const diff = output.slice(0, output.length - note.length);
  const changes: Changes = { sections: [], unseen: withheld ? [withheld] : [] };
  if (diff === "[Nothing.]") return changes;
  for (const text of diff.split(FILE_STARTS[diff.startsWith("--- ") ? "portable" : "program"])) {
    const title = `${pathOf(text)} (${show === "staged" ? "staged" : "not staged"})`;
    if (NO_LINES.test(text)) changes.unseen.push(`${title}: It is binary, or a submodule.`);
    else changes.sections.push({ title, text });
  }
  return changes;
}

async function newFilesOf(read: WholeReader): Promise<Changes> {
  const status = textOf(await read("git_view", { show: "status" }));
  const paths = Array.from(status.matchAll(/^\?\? (.+)$/gm), ([, name]) => unquoted(name as string));
  if (paths.length > MAX_NEW_FILES)
    throw new Error(
      `The change is too large: it has ${paths.length} new files, and the limit is ${MAX_NEW_FILES}. Put generated ones in .gitignore.`,
    );
  const changes: Changes = { sections: [], unseen: [] };
  for (const path of paths) {
    const { text, problem } = await read("read_file", { path });
    if (text === undefined) changes.unseen.push(`${path} (new): ${problem}`);
    else changes.sections.push({ title: `${path} (new)`, text });
  }
  return changes;
}

export async function uncommitted(read: WholeReader): Promise<Changes> {
  const all = [await diffOf(read, "staged"), await diffOf(read, "diff"), await newFilesOf(read)];
  return { sections: all.flatMap(({ sections }) => sections), unseen: all.flatMap(({ unseen }) => unseen) };
}
