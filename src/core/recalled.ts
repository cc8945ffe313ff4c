// What the middleware `memory()` adds to a prompt. A saved case keeps it, since the memories may have changed.

export const RECALLED_HEADING = "Notes from earlier conversations, which may help:";

/** The key, among a run's `locals`, of the notes that stand in for a search of the memories. */
export const RECORDED_NOTES = "victor.recalled";

/** Quoted, so that a note cannot pass for more than one, or for our own words. */
export const lineOfNote = (note: string) => `- ${JSON.stringify(note)}`;

/** The notes in a text that middleware has added. */
export function notesIn(advice: string): string[] {
  const block = advice.split("\n\n").find((own) => own.startsWith(`${RECALLED_HEADING}\n`));
  return (block?.split("\n").slice(1) ?? []).map((line) => JSON.parse(line.slice(2)));
}
