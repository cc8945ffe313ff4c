import { storeFiles } from "../../../src/adapters/files/store-files.js";
import { keyedQueue } from "../../../src/core/async.js";
import { memoryStore } from "../../../src/core/journal/memory-store.js";
import { Notebook } from "./notebook.ts";

/** A store, and tabs on it that hear nothing of each other until they load. */
export function device() {
  const [store, queue] = [memoryStore(), keyedQueue()];
  const files = storeFiles(store);
  async function tab() {
    let kept = "[]";
    const notebook = new Notebook(files, {
      lock: (work) => queue("", work),
      keep(drafts) {
        kept = JSON.stringify(drafts);
      },
      announce() {},
    });
    await notebook.load();
    return Object.assign(notebook, { kept: () => JSON.parse(kept) });
  }
  return { store, files, tab };
}

export const notesOf = (notebook) => notebook.state.get().notes;
export const textsOf = (notebook) =>
  notesOf(notebook)
    .map(({ text }) => text)
    .sort();

/** Whole numbers below `limit`, the same for the same seed. */
export const seeded = (seed) => (limit) => {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return Math.floor((seed / 2 ** 32) * limit);
};
