import { getBOMEncoding } from "@exodus/bytes/encoding-browser.js";
import { safeFolder } from "./export.ts";
import { splitFrontMatter, withTitle } from "./front-matter.ts";
import { idFor, type Note, newNote, titleOf } from "./note.ts";
import type { Notebook } from "./notebook.ts";

const MAX_FILE_BYTES = 2e6;
const NOTES_A_WRITE = 50;
const MARKDOWN = /\.(?:md|markdown|txt)$/i;

export interface ImportReport {
  added: number;
  /** How many files were here already. */
  known: number;
  /** The reason for each file, or hidden folder, by its path. */
  leftOut: Map<string, string>;
}

/** Adds the files that a person chose as notes. It changes no note that is here. */
export async function importFiles(
  files: File[],
  notebook: Notebook,
  onProgress: (done: number) => void = () => {},
): Promise<ImportReport> {
  const report: ImportReport = { added: 0, known: 0, leftOut: new Map() };
  const { notes } = notebook.state.get();
  // A file is known by its id even if its note was edited since, and by its content if it was exported.
  const byId = new Map(notes.map((note) => [note.id, note]));
  const contents = new Set(notes.filter(({ isTrashed }) => !isTrashed).map(contentOf));

  for (let done = 0; done < files.length; done += NOTES_A_WRITE) {
    onProgress(done);
    const added: Note[] = [];
    for (const file of files.slice(done, done + NOTES_A_WRITE)) {
      // The first step of the path is the folder that was chosen.
      const path = file.webkitRelativePath?.replace(/^[^/]*\//, "") || file.name;
      const hidden = /^(?:.*?\/)??\.[^/]*\/?/.exec(path)?.[0];
      try {
        if (hidden) throw new Error("It is hidden.");
        const note = await noteFrom(file, path);
        if (contents.has(contentOf(note)) || byId.get(note.id)?.isTrashed === false) report.known++;
        else if (byId.has(note.id)) throw new Error("Its note is in the trash. Restore it from there.");
        else added.push(note);
      } catch (error) {
        report.leftOut.set(hidden ?? path, (error as Error).message);
      }
    }
    await notebook.add(added);
    report.added += added.length;
  }
  return report;
}

const contentOf = (note: Note) => `${safeFolder(note.folder)}\n${withTitle(note.text, titleOf(note))}`;

async function noteFrom(file: File, path: string): Promise<Note> {
  if (/\.zip$/i.test(path)) throw new Error("Unpack it, and import its folder.");
  if (!MARKDOWN.test(path)) throw new Error("It is not Markdown.");
  if (file.size > MAX_FILE_BYTES) throw new Error(`It is larger than ${MAX_FILE_BYTES / 1e6} MB.`);
  const whole = decode(new Uint8Array(await file.arrayBuffer())).replace(/\r\n?/g, "\n");
  const steps = path.normalize().replace(MARKDOWN, "").split("/");
  const fileName = steps.pop() as string;
  const { title = fileName, body } = splitFrontMatter(whole);
  // Front matter that has only the title is shown as the title, and an export writes it again.
  const text = title !== fileName && withTitle(body, title) === whole ? body : whole;
  const fields = { title, text, fileName, folder: steps.join("/"), updatedAt: file.lastModified };
  return newNote(await idFor(path.normalize(), whole), fields);
}

function decode(bytes: Uint8Array): string {
  try {
    const text = new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return text;
  } catch {
    // Bytes that do not fit the encoding are refused below, as binary ones are.
  }
  throw new Error("It is not UTF-8 text. Save it as UTF-8, and import it again.");
}
