import { useState } from "react";
import { conflictsIn, type Note, titleOf } from "../notes/note.ts";
import { Button, when } from "./parts.tsx";

const PAGE = 100;

interface Props {
  label: string;
  notes: Note[];
  all: Note[];
  open?: Note;
  query: string;
  show(id: string): void;
}

export function List({ label, notes, all, open, query, show }: Props) {
  const [limit, setLimit] = useState(PAGE);
  if (!notes.length) return null;
  const conflicts = conflictsIn(all);
  // Tab stops at one note of the list, and the arrow keys reach the others.
  const stop = notes.slice(0, limit).find(({ id }) => id === open?.id) ?? notes[0];
  return (
    <ul className="list" aria-label={label}>
      {notes.slice(0, limit).map((note) => (
        <li key={note.id}>
          <Button
            aria-current={note.id === open?.id}
            tabIndex={note === stop ? 0 : -1}
            onClick={() => show(note.id)}
          >
            <strong dir="auto">{titleOf(note)}</strong>
            {conflicts.get(note.origin)?.includes(note) && <mark>Conflict</mark>}
            <small>{when(note.updatedAt)}</small>
            <span dir="auto">{[note.folder, excerpt(note.text, query)].filter(Boolean).join(" · ")}</span>
          </Button>
        </li>
      ))}
      {notes.length > limit && (
        <li>
          <Button onClick={() => setLimit(limit + PAGE)}>Show more ({notes.length - limit} left)</Button>
        </li>
      )}
    </ul>
  );
}

/** A line of the text, less its Markdown marks, from near the query's first word. */
function excerpt(text: string, query: string): string {
  const [word] = query.trim().toLowerCase().split(/\s+/);
  const start = word ? Math.max(0, text.toLowerCase().indexOf(word) - 20) : 0;
  const piece = text.slice(start, start + 600).replace(/^---\n.*?\n---\n/s, "");
  return (start ? "…" : "") + piece.replace(/^ *(?:#+|>|[-*] (?:\[[ x]\])?)|[*`|]|-{3,}/gm, "").slice(0, 120);
}
