import { toHex } from "@exodus/bytes/hex.js";

export interface Note {
  /** The name of the note's file in the store. It has nothing to do with the title. */
  id: string;
  /** The id that the note was made with. Two notes with one origin are versions that are in conflict. */
  origin: string;
  /** New with each edit, so that a save can tell whether someone else changed the note meanwhile. */
  version: string;
  title: string;
  /** Markdown. */
  text: string;
  /** Where an imported note lay, such as "work/2026". */
  folder: string;
  /** An imported note's file name, less its ending. An export uses it until the note gets another title. */
  fileName?: string;
  isTrashed: boolean;
  updatedAt: number;
}

export function newNote(id: string, fields: Partial<Note> = {}): Note {
  const empty = { title: "", text: "", folder: "", isTrashed: false, updatedAt: Date.now() };
  return { id, origin: id, version: id, ...empty, ...fields };
}

/** An id for a note that comes from a file. The same file gets the same id every time, on every device. */
export async function idFor(path: string, text: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(`${path}\n${text}`));
  return toHex(new Uint8Array(digest, 0, 16));
}

export const titleOf = (note: Note) => note.title.trim() || "Untitled";

export const isSame = (a: Note, b: Note) =>
  a.origin === b.origin && a.title === b.title && a.text === b.text && a.isTrashed === b.isTrashed;

/** The versions of each note that two tabs or devices changed at once, by their origin. */
export function conflictsIn(notes: Note[]): Map<string, Note[]> {
  const versions = new Map<string, Note[]>();
  for (const note of notes) {
    if (!note.isTrashed) versions.set(note.origin, [...(versions.get(note.origin) ?? []), note]);
  }
  return new Map([...versions].filter(([, { length }]) => length > 1));
}
