// All that a client needs of a store. A server offers it over HTTP, and an agent to a client in the same page.
import { readEntries } from "../../journal/lease.js";
import type { MediaPart } from "../../ports/message.js";
import type { Store } from "../../ports/store.js";
import { Session } from "../session.js";
import { readDetails, renameThread, titleOf } from "./details.js";
import { type Marking, marksIn, markTurn } from "./marks.js";
import { type Search, searchStore } from "./search.js";
import { hasChanged, readSince, type Since } from "./since.js";

export type StoredThreads = ReturnType<typeof storedThreads>;

export function storedThreads(store: Store) {
  return {
    since: (thread: string, cursor: string) => readSince(store, thread, cursor),
    hasChanged: (thread: string, since: Since) => hasChanged(store, thread, since),
    given: (thread: string) => readDetails(store, thread),
    async details(thread: string) {
      const details = await readDetails(store, thread);
      const title = await titleOf(store, thread, details);
      return { title, settings: details.settings ?? {}, marks: marksIn(details) };
    },
    rename: (thread: string, title: string) => renameThread(store, thread, title),
    mark: (thread: string, marking: Marking, by?: string) => markTurn(store, thread, marking, by),
    search: (query: Search) => searchStore(store, query),

    /** The pictures and files that a turn began with. A view has their names, and not their data. */
    async attachments(thread: string, turn: number): Promise<MediaPart[]> {
      const { marks, transcript } = new Session({ path: "", entries: await readEntries(store, thread) });
      const parts = transcript[marks[turn]?.transcriptLength ?? -1]?.parts ?? [];
      return parts.filter((part): part is MediaPart => "mediaType" in part);
    },
  };
}
