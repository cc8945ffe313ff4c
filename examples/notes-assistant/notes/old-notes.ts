import type { Files, Records, VictorError } from "victor-edge";
import { idFor, newNote } from "./note.ts";
import type { Notebook } from "./notebook.ts";

const MOVED = "moved-notes";

/**
 * Version 0.1.0 kept each note in a file that was named after its title. One start copies such a file and
 * records that. Only a later start, which finds that the record has lasted, removes the file.
 */
export async function moveOldNotes(old: Files, notebook: Notebook, records: Records): Promise<void> {
  // That version did not run in a browser that has no OPFS.
  const noneThere = (error: VictorError) =>
    error.code === "storage_unavailable" ? [] : Promise.reject(error);
  for (const { name } of await old.list(".").catch(noneThere)) {
    const text = new TextDecoder().decode(await old.read(name));
    const id = await idFor(name, text);
    if (await records.get(MOVED, id)) {
      await old.remove(name);
      continue;
    }
    const title = decodeURIComponent(name.slice(0, -".md".length));
    const updatedAt = (await old.stat(name))?.modifiedAt ?? Date.now();
    await notebook.add([newNote(id, { title, text, updatedAt })]);
    await records.write(MOVED, [[id, true]]);
  }
}
