import { type KeyboardEvent, type ReactNode, useEffect, useState } from "react";
import type { App } from "../notes/app.ts";
import { matching } from "../notes/search.ts";
import { AnswerCard, useAsk } from "./ask.tsx";
import { List } from "./list.tsx";
import { Button, count, Icon, IconButton, useWatched } from "./parts.tsx";
import { syncSummary } from "./sync-settings.tsx";

interface Props {
  app: App;
  children: ReactNode;
  show(id?: string): void;
  create(): void;
  showSettings(): void;
}

export function Sidebar({ app, children, show, create, showSettings }: Props) {
  const { notes, open } = useWatched(app.notebook.state);
  const searchStatus = useWatched(app.search.status);
  const syncStatus = useWatched(app.sync.status);
  const [query, setQuery] = useState("");
  const [isTrash, setTrash] = useState(false);
  const { asked, ask, dismiss } = useAsk(app);
  const relatedIds = useRelated(app, isTrash ? "" : query.trim());

  const here = notes.filter(({ isTrashed }) => isTrashed === isTrash);
  const found = matching(here, query);
  const related = relatedIds.flatMap((id) => here.filter((note) => note.id === id && !found.includes(note)));
  const nothing = query
    ? "No note has all these words. For a question, press Ask."
    : isTrash
      ? "The trash is empty."
      : "No notes yet.";

  function emptyTrash() {
    if (!confirm(`Delete ${count(here.length, "note")} for good, on every device?`)) return;
    app.notebook.erase(here.map(({ id }) => id)).catch(app.report("The trash was not emptied."));
  }

  return (
    <section className="sidebar" aria-label="Your notes" onKeyDown={moveByArrows}>
      <div className="bar">
        {isTrash && <IconButton icon="back" label="Back to the notes" onClick={() => setTrash(false)} />}
        <h2 className="grow">{isTrash ? "Trash" : "Notes"}</h2>
        {isTrash ? (
          <Button disabled={!here.length} onClick={emptyTrash}>
            Empty the trash
          </Button>
        ) : (
          <Button className="primary" onClick={create}>
            <Icon name="plus" /> New note
          </Button>
        )}
      </div>
      <form
        className="query"
        onSubmit={(event) => {
          event.preventDefault();
          if (query.trim() && !isTrash) ask(query.trim());
        }}
      >
        <input
          id="query"
          type="search"
          aria-label="Search or ask"
          placeholder="Search, or ask a question"
          autoComplete="off"
          value={query}
          onChange={({ target }) => setQuery(target.value)}
        />
        <Button type="submit" disabled={!query.trim() || isTrash}>
          Ask
        </Button>
      </form>
      <div className="results">
        <div aria-live="polite">{asked && <AnswerCard {...{ asked, dismiss, show }} />}</div>
        <List label={isTrash ? "Trash" : "Notes"} notes={found} all={notes} {...{ open, query, show }} />
        {!found.length && !related.length && !asked && <p className="quiet nothing">{nothing}</p>}
        {related.length > 0 && <h2>Related</h2>}
        <List label="Related" notes={related} all={notes} query="" {...{ open, show }} />
      </div>
      {children}
      <p className="quiet progress" id="search-status">
        {searchStatus.text}
      </p>
      <div className="bar foot">
        <span className={syncStatus.error ? "grow failed" : "grow quiet"} id="sync-status">
          {syncSummary(syncStatus)}
        </span>
        <IconButton icon="trash" label="Trash" aria-pressed={isTrash} onClick={() => setTrash(!isTrash)} />
        <IconButton icon="settings" label="Settings" onClick={showSettings} />
      </div>
    </section>
  );
}

/** The ids of the notes that are about the query, once typing has paused. */
function useRelated({ search, report }: App, query: string): string[] {
  const [result, setResult] = useState({ query, ids: [] as string[] });
  const status = useWatched(search.status); // It is replaced whenever the index has changed.
  useEffect(() => {
    if (!status.isReady || query.length < 3) return;
    const look = () =>
      search.related(query).then((ids) => setResult({ query, ids }), report("Search failed."));
    const timer = setTimeout(look, 200);
    return () => clearTimeout(timer);
  }, [search, report, query, status]);
  return result.query === query ? result.ids : [];
}

/** Up and Down go from the search field through the notes. */
function moveByArrows(event: KeyboardEvent) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("#query, .list button")];
  const place = stops.indexOf(event.target as HTMLElement);
  if (!step || place < 0) return;
  event.preventDefault();
  stops[place + step]?.focus();
}
