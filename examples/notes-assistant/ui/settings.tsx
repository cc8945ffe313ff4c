import { type ChangeEvent, type Ref, useState } from "react";
import type { App } from "../notes/app.ts";
import { explain } from "../notes/errors.ts";
import { exportZip } from "../notes/export.ts";
import { type ImportReport, importFiles } from "../notes/import.ts";
import { Button, count, IconButton, useWatched } from "./parts.tsx";
import { SyncSettings } from "./sync-settings.tsx";

export function Settings({ app, ref }: { app: App; ref: Ref<HTMLDialogElement> }) {
  return (
    <dialog ref={ref} aria-labelledby="settings">
      <form method="dialog" className="bar">
        <h2 id="settings" className="grow">
          Settings
        </h2>
        <IconButton type="submit" icon="close" label="Close the settings" />
      </form>
      <Files app={app} />
      <SyncSettings sync={app.sync} />
      <Models app={app} />
      <h3>Keys</h3>
      <p className="quiet">
        Hold <kbd>Ctrl</kbd> (on a Mac, <kbd>⌘</kbd>), and press <kbd>K</kbd> to search, <kbd>Enter</kbd> for
        a new note or <kbd>E</kbd> for the preview.
      </p>
    </dialog>
  );
}

function Files({ app: { notebook, isPersistent } }: { app: App }) {
  const { notes } = useWatched(notebook.state);
  const isKept = useWatched(isPersistent);
  const [message, setMessage] = useState("");
  const [leftOut, setLeftOut] = useState<ImportReport["leftOut"]>(new Map());
  const live = notes.filter(({ isTrashed }) => !isTrashed);

  async function onChoice({ target }: ChangeEvent<HTMLInputElement>) {
    const files = [...(target.files ?? [])];
    target.value = ""; // so that the same folder can be chosen again
    setLeftOut(new Map());
    try {
      const report = await importFiles(files, notebook, (done) =>
        setMessage(`Importing… ${done} of ${files.length}`),
      );
      const known = report.known ? `, ${report.known} already here` : "";
      const others = report.leftOut.size ? `, ${report.leftOut.size} left out:` : ".";
      setMessage(`${count(report.added, "note")} imported${known}${others}`);
      setLeftOut(report.leftOut);
    } catch (error) {
      setMessage(`The import stopped. ${explain(error)} Import again to get the rest.`);
    }
  }

  function download() {
    const href = URL.createObjectURL(new Blob([exportZip(notes)], { type: "application/zip" }));
    Object.assign(document.createElement("a"), { href, download: "Notes.zip" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    setMessage(`${count(live.length, "note")} exported. The trash is left out.`);
    setLeftOut(new Map());
  }

  return (
    <>
      <h3>Your notes</h3>
      <p className="quiet">
        {count(live.length, "note")} on this device. {isKept && "The browser has agreed to keep them."}
        {isKept === false &&
          "The browser may clear them if the disk runs short. Install the app, turn on sync or export a copy."}
      </p>
      <div className="row">
        <label className="button">
          Import a folder
          <input type="file" {...{ webkitdirectory: "" }} onChange={onChoice} />
        </label>
        <label className="button">
          Import files
          <input type="file" multiple onChange={onChoice} />
        </label>
        <Button disabled={!live.length} onClick={download}>
          Export as a zip
        </Button>
      </div>
      <div role="status" id="files-status">
        {message && <p>{message}</p>}
        {leftOut.size > 0 && (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: It scrolls, so the keyboard must reach it.
          <ul className="left-out" tabIndex={0}>
            {[...leftOut].map(([path, reason]) => (
              <li key={path}>
                <b>{path}</b> {reason}
              </li>
            ))}
          </ul>
        )}
      </div>
    </>
  );
}

function Models({ app }: { app: App }) {
  const model = useWatched(app.model);
  const { error } = useWatched(app.search.status);
  const field = (key: keyof typeof model) => ({
    value: model[key],
    onChange: ({ target }: { target: { value: string } }) =>
      app.model.set({ ...model, [key]: target.value.trim() }),
  });
  const isOllama = model.server === "ollama";
  return (
    <>
      <h3>Ask</h3>
      <p className="quiet">Your question and up to four passages of your notes go to this server.</p>
      <div className="fields">
        <label>
          Server
          <select {...field("server")}>
            <option value="ollama">Ollama</option>
            <option value="llamacpp">llama.cpp</option>
          </select>
        </label>
        <label>
          Server address
          <input
            type="url"
            placeholder={`http://127.0.0.1:${isOllama ? 11434 : 8080}`}
            {...field("address")}
          />
        </label>
        {isOllama && (
          <label>
            Model
            <input {...field("name")} />
          </label>
        )}
      </div>
      {error && (
        <p className="banner">
          <span>Search by meaning is off, and search by words still works. {explain(error)}</span>
          <Button onClick={app.search.retry}>Try again</Button>
        </p>
      )}
    </>
  );
}
