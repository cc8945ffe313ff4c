import { strToU8, type Zippable, zipSync } from "fflate";
import { splitFrontMatter, withTitle } from "./front-matter.ts";
import { type Note, titleOf } from "./note.ts";

/** File systems allow 255 bytes, and a number and an ending may follow. */
const MAX_NAME_BYTES = 200;
/** A zip has no date before 1980. */
const EARLIEST = Date.UTC(1980, 0, 2);

/** A name that Windows, macOS and Linux all take, and that is not hidden. */
export function safeName(name: string): string {
  const plain = name.normalize().replace(/[<>:"/\\|?*\p{Cc}]/gu, "-");
  const { read } = new TextEncoder().encodeInto(plain, new Uint8Array(MAX_NAME_BYTES));
  const short = plain.slice(0, read).replace(/^[. ]+|[. ]+$/g, "");
  return short.replace(/^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)/i, "$1-") || "Untitled";
}

export const safeFolder = (folder: string) => folder.split("/").filter(Boolean).map(safeName).join("/");

/** A zip of the folder "Notes", with a Markdown file for each note that is not in the trash. */
export function exportZip(notes: Note[]): Uint8Array<ArrayBuffer> {
  const files: Zippable = {};
  const taken = new Set<string>();
  for (const note of notes.filter(({ isTrashed }) => !isTrashed).reverse()) {
    const title = titleOf(note);
    const pathOf = (name: string) =>
      ["Notes", safeFolder(note.folder), `${name}.md`].filter(Boolean).join("/");
    const wanted = safeName(note.fileName ?? title);
    let name = wanted;
    for (let count = 2; taken.has(pathOf(name).toLowerCase()); count++) name = `${wanted} (${count})`;
    taken.add(pathOf(name).toLowerCase());

    // A title that the file's name does not give goes into the front matter, where an import finds it.
    const text =
      (splitFrontMatter(note.text).title ?? name) === title ? note.text : withTitle(note.text, title);
    files[pathOf(name)] = [strToU8(text), { mtime: Math.max(note.updatedAt, EARLIEST) }];
  }
  return zipSync(files) as Uint8Array<ArrayBuffer>;
}
