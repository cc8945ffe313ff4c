import { useEffect, useLayoutEffect, useRef } from "react";
import type { App } from "../notes/app.ts";
import { splitFrontMatter } from "../notes/front-matter.ts";
import { conflictsIn, type Note } from "../notes/note.ts";
import { Markdown } from "./markdown.tsx";
import { Button, IconButton, useWatched, when } from "./parts.tsx";

interface Props {
  app: App;
  note: Note;
  isPreview: boolean;
  setPreview(isPreview: boolean): void;
  show(id?: string): void;
  trash(notes: Note[]): void;
}

export function Editor({ app: { notebook }, note, isPreview, setPreview, show, trash }: Props) {
  const { notes, isSaved, error } = useWatched(notebook.state);
  const isNew = !notes.some(({ id }) => id === note.id);
  const versions = (!note.isTrashed && conflictsIn(notes).get(note.origin)) || [];
  const others = versions.filter(({ id }) => id !== note.id);
  const title = useRef<HTMLInputElement>(null);
  const text = useRef<HTMLTextAreaElement>(null);
  const edit = (changes: Partial<Note>) => notebook.edit(note.id, changes);

  /** The choice is a change too. If another device chose the other version, the conflict then comes back. */
  function keepOnlyThis() {
    edit({});
    trash(others);
  }

  useEffect(() => {
    if (isNew && note.id) title.current?.focus();
  }, [isNew, note.id]);

  // A change from another tab or device leaves the caret where it was.
  useLayoutEffect(() => {
    const field = text.current;
    if (!field || field.value === note.text) return;
    const { selectionStart, selectionEnd } = field;
    field.value = note.text;
    field.setSelectionRange(selectionStart, selectionEnd);
  });

  return (
    <section className="editor" aria-label="Note">
      <div className="bar">
        <IconButton className="back" icon="back" label="Back to the list" onClick={() => show()} />
        <span className="quiet grow" id="saved">
          {isNew ? "New note" : error ? "Not saved" : isSaved ? `Saved · ${when(note.updatedAt)}` : "Saving…"}
          {note.folder && ` · ${note.folder}`}
        </span>
        <div className="switch">
          <Button aria-pressed={!isPreview} onClick={() => setPreview(false)}>
            Write
          </Button>
          <Button aria-pressed={isPreview} onClick={() => setPreview(true)}>
            Preview
          </Button>
        </div>
        <IconButton
          icon="trash"
          label="Move to the trash"
          disabled={isNew || note.isTrashed}
          onClick={() => trash([note])}
        />
      </div>
      {note.isTrashed && (
        <p className="banner">
          <span>This note is in the trash.</span>
          <Button onClick={() => edit({ isTrashed: false })}>Restore</Button>
        </p>
      )}
      {others[0] && (
        <div className="banner conflict" role="alert">
          <p>
            <strong>This note was changed in two places.</strong> It is kept in {versions.length} versions,
            and this one is from {when(note.updatedAt)}.
          </p>
          <Button onClick={() => show(versions[(versions.indexOf(note) + 1) % versions.length]?.id)}>
            Show another
          </Button>
          <Button onClick={keepOnlyThis}>Keep only this</Button>
          <Button onClick={() => edit({ origin: crypto.randomUUID() })}>Keep as its own note</Button>
        </div>
      )}
      <input
        ref={title}
        className="title"
        aria-label="Title"
        placeholder="Untitled"
        dir="auto"
        value={note.title}
        readOnly={note.isTrashed}
        onChange={({ target }) => edit({ title: target.value, fileName: undefined })}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.nativeEvent.isComposing || event.ctrlKey || event.metaKey)
            return;
          event.preventDefault();
          text.current?.focus();
        }}
      />
      {isPreview ? (
        <Preview text={note.text} />
      ) : (
        <textarea
          ref={text}
          key={note.origin}
          aria-label="Text"
          placeholder="Write in Markdown…"
          dir="auto"
          readOnly={note.isTrashed}
          onChange={({ target }) => edit({ text: target.value })}
        />
      )}
    </section>
  );
}

function Preview({ text }: { text: string }) {
  const { yaml, body } = splitFrontMatter(text);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: It scrolls, so the keyboard must reach it.
    <article className="preview" tabIndex={0} aria-label="Preview">
      {yaml && <p className="plain quiet">{yaml}</p>}
      <Markdown text={body} />
    </article>
  );
}
