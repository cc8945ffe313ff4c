import { useEffect, useRef, useState } from "react";
import type { App } from "../notes/app.ts";
import { explain } from "../notes/errors.ts";
import { type Note, titleOf } from "../notes/note.ts";
import { Editor } from "./editor.tsx";
import { Button, IconButton, useWatched } from "./parts.tsx";
import { Settings } from "./settings.tsx";
import { Sidebar } from "./sidebar.tsx";

/** There, Ctrl with a letter moves the caret. */
const IS_MAC = /Mac|iPhone|iPad/.test(navigator.userAgent);

export function Page({ app }: { app: App }) {
  const { notebook } = app;
  const { notes, open, error } = useWatched(notebook.state);
  const problem = useWatched(app.problem);
  const isPersistent = useWatched(app.isPersistent);
  const isWarned = useWatched(app.isWarned);
  const hub = useWatched(app.sync.hub);
  const settings = useRef<HTMLDialogElement>(null);
  const [trashed, setTrashed] = useState<Note[]>([]);
  const [isPreview, setPreview] = useState(false);
  const showSettings = () => settings.current?.showModal();

  function show(id?: string) {
    history.pushState(null, "", id ? `#${id}` : location.pathname);
    notebook.open(id);
  }
  function create() {
    setPreview(false);
    show(crypto.randomUUID());
  }
  function trash(some: Note[]) {
    for (const { id, updatedAt } of some) notebook.edit(id, { isTrashed: true, updatedAt });
    setTrashed(some);
    if (some.some(({ id }) => id === open?.id)) show();
  }
  const undoable = notes.filter(({ id, isTrashed }) => isTrashed && trashed.some((note) => note.id === id));
  function undo() {
    for (const { id, updatedAt } of undoable) notebook.edit(id, { isTrashed: false, updatedAt });
    setTrashed([]);
    if (!open) show(undoable[0]?.id);
  }

  // A conflict can give the open note another id.
  useEffect(() => history.replaceState(null, "", open?.id ? `#${open.id}` : location.pathname), [open?.id]);

  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      const isHeld = IS_MAC ? event.metaKey : event.ctrlKey;
      if (!isHeld || event.altKey || event.shiftKey || settings.current?.open) return;
      const action = {
        Enter: create,
        e: () => setPreview(!isPreview),
        s: () => notebook.save(),
        k() {
          const field = document.getElementById("query") as HTMLInputElement;
          if (!field.offsetParent) show(); // On a phone, the note covers the list.
          requestAnimationFrame(() => field.focus());
        },
      }[event.key];
      if (!action) return;
      event.preventDefault();
      action();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  return (
    <main className={open ? "page has-note" : "page"}>
      <h1 className="unseen">Notes</h1>
      <div className="banners">
        {error && (
          <p className="banner danger" role="alert">
            <span>
              <strong>Your latest changes are not saved.</strong> {explain(error)}
            </span>
            <Button onClick={() => notebook.save()}>Try again</Button>
          </p>
        )}
        {problem && (
          <p className="banner danger" role="alert">
            <span>{problem}</span>
            <IconButton icon="close" label="Dismiss" onClick={() => app.problem.set("")} />
          </p>
        )}
      </div>
      <Sidebar app={app} show={show} create={create} showSettings={showSettings}>
        {isPersistent === false && !isWarned && !hub && (
          <p className="banner" role="status">
            <span>
              This browser may clear your notes if the disk runs short. Install the app, turn on sync or
              export a copy.
            </span>
            <IconButton icon="close" label="Dismiss" onClick={() => app.isWarned.set(true)} />
          </p>
        )}
      </Sidebar>
      {open ? (
        <Editor app={app} note={open} {...{ show, trash, isPreview, setPreview }} />
      ) : (
        <section className="empty" aria-label="No note is open">
          <img src="icon-192.png" alt="" width="64" height="64" />
          <h2>{notes.length ? "Choose a note, or begin one" : "Your notes live on this device"}</h2>
          <p>Write in Markdown. Each change is saved as you type, online or not.</p>
          <div className="row">
            <Button className="primary" onClick={create}>
              Write a note
            </Button>
            <Button onClick={showSettings}>Import or sync</Button>
          </div>
        </section>
      )}
      <div className="toast" role="status">
        {undoable[0] && (
          <>
            <span>
              {undoable[0].origin === open?.origin && !open.isTrashed && "What you did not keep of "}“
              {titleOf(undoable[0])}” is in the trash.
            </span>
            <Button onClick={undo}>Undo</Button>
            <IconButton icon="close" label="Dismiss" onClick={() => setTrashed([])} />
          </>
        )}
      </div>
      <Settings app={app} ref={settings} />
    </main>
  );
}
