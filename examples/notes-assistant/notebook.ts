import { openStore, opfsFiles } from "victor-edge/browser";
import { type Embedder, openIndex } from "victor-edge/embeddings";

export interface Source {
  title: string;
  text: string;
}

/** Notes as files in the browser's private storage, and an index of them. Every tab has the same ones. */
export async function openNotebook(embedder: Embedder, onProgress: (share: number) => void) {
  const files = opfsFiles("notes");
  const index = await openIndex<{ document: string }>({ embedder, store: await openStore("notes") });
  const pathOf = (title: string) => `${encodeURIComponent(title)}.md`;

  const titles = async () =>
    (await files.list(".")).map(({ name }) => decodeURIComponent(name.slice(0, -".md".length)));
  const read = async (title: string) => new TextDecoder().decode(await files.read(pathOf(title)));

  /** Tabs take turns, since one that read the notes before another saved would take that note out of the index. */
  const change = (work: () => Promise<void>) =>
    navigator.locks.request("notes", async () => {
      await work();
      const notes = await Promise.all(
        (await titles()).map(async (id) => ({ id, text: `${id}\n${await read(id)}` })),
      );
      await index.sync(notes, { onProgress: ({ done, total }) => onProgress(done / (total || 1)) });
    });

  return {
    titles,
    read,
    /** Indexes what a closed tab saved and did not get to. */
    catchUp: () => change(async () => {}),
    save: (title: string, text: string) => change(() => files.write(pathOf(title), text)),
    remove: (title: string) => change(() => files.remove(pathOf(title))),
    async search(text: string): Promise<Source[]> {
      const hits = await index.search({ text, k: 3, mode: "hybrid" });
      return hits.map(({ metadata, text = "" }) => {
        const title = metadata?.document ?? "";
        return { title, text: text.replace(`${title}\n`, "") };
      });
    },
  };
}
