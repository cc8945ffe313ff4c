import { openStore } from "victor-edge/browser";
import { onnxEmbedder, openIndex, type SearchIndex } from "victor-edge/embeddings";
import type { Passage } from "./answer.ts";
import { type Note, titleOf } from "./note.ts";
import type { Notebook } from "./notebook.ts";
import { watched } from "./watched.ts";

type Index = SearchIndex<{ document: string }>;
export type Search = ReturnType<typeof startSearch>;

const PASSAGES = 4;
const INDEX_AFTER_MS = 1000;
/** How long a question waits for the index, before it makes do with words. */
const PATIENCE_MS = 5000;
/** With the default model, a text that is less like the query than this is seldom about it. */
const RELATED = 0.25;

const plain = (text: string) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const plainTexts = new WeakMap<Note, string>();

/** The notes that hold every word of the query, even a half-typed one. Those with it in the title come first. */
export function matching(notes: Note[], query: string): Note[] {
  if (!query) return notes;
  const words = plain(query).split(/\s+/);
  const holdsAll = (text = "") => words.every((word) => text.includes(word));
  const found = notes.filter((note) => {
    if (!plainTexts.has(note)) plainTexts.set(note, plain(`${note.title}\n${note.folder}\n${note.text}`));
    return holdsAll(plainTexts.get(note));
  });
  return [...new Set([...found.filter(({ title }) => holdsAll(plain(title))), ...found])];
}

/** Search by meaning. It starts in the background, and the notes do not depend on it. */
export function startSearch(notebook: Notebook, model?: string) {
  const status = watched<{ text: string; error?: Error; isReady?: boolean }>({ text: "Loading search…" });
  const progress = (doing: string, done: number, total = 1) =>
    status.set({ text: `${doing}… ${Math.round((100 * done) / total)}%` });
  const embedder = onnxEmbedder({
    model,
    onProgress: ({ done, total }) => progress("Downloading the search model", done, total),
  });
  const liveNotes = () => notebook.state.get().notes.filter(({ isTrashed }) => !isTrashed);
  const documents = () =>
    liveNotes().map((note) => ({ id: note.id, title: note.title, text: note.text.trim() || note.title }));
  let index: Index | undefined;
  let byWords: Promise<Index> | undefined;

  // The index has a store of its own, which does not sync: each device can make it again from the notes.
  const update = () =>
    navigator.locks.request("notes", async () => {
      try {
        await embedder.load();
        index ??= await openIndex({ embedder, store: await openStore("notes", { persist: false }) });
        await index.sync(documents(), {
          onProgress: ({ done, total = 1, chunks }) => chunks > 50 && progress("Indexing", done, total),
        });
        status.set({ text: "", isReady: true });
        return index;
      } catch (error) {
        status.set({ text: "Search goes by words only. Settings says why.", error: error as Error });
      }
    });

  let timer: ReturnType<typeof setTimeout>;
  notebook.state.subscribe(() => {
    clearTimeout(timer);
    if (!status.get().error) timer = setTimeout(update, INDEX_AFTER_MS);
  });
  addEventListener("online", update);
  update();

  /** The ids of the notes that are about the query, the best first. */
  async function related(text: string): Promise<string[]> {
    const hits = (await index?.search({ text, k: 10, mode: "vector" })) ?? [];
    return [
      ...new Set(hits.flatMap(({ score, metadata }) => (score >= RELATED && metadata?.document) || [])),
    ];
  }

  async function hitsFor(text: string) {
    const late = new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE_MS));
    const byMeaning = status.get().error ? undefined : await Promise.race([update(), late]);
    if (!byMeaning) {
      byWords ??= openIndex({ embedder: "none" });
      await (await byWords).sync(documents());
      return (await byWords).search({ text, k: PASSAGES });
    }
    // A search always has a nearest hit, and a model would make an answer of it, however far off it is.
    const sharingWords = await byMeaning.search({ text, mode: "keyword" });
    const ids = [...(await related(text)), ...sharingWords.map(({ metadata }) => metadata?.document)];
    return byMeaning.search({
      text,
      k: PASSAGES,
      mode: "hybrid",
      filter: ({ document }) => ids.includes(document),
    });
  }

  /** The passages that are most likely to answer a question. */
  const passages = async (question: string): Promise<Passage[]> =>
    (await hitsFor(question)).flatMap(({ metadata, text = "" }) => {
      const note = liveNotes().find(({ id }) => id === metadata?.document);
      return note ? { id: note.id, title: titleOf(note), text } : [];
    });

  return { status, retry: update, related, passages };
}
