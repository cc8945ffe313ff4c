import { type Store, storeFiles } from "victor-edge";
import { Notebook } from "./notebook.ts";

/** The Web Lock of whoever reads or writes the notes. */
export const NOTES_LOCK = "notebook";
const DRAFTS = "notes:drafts:";
const SAVE_AFTER_MS = 400;
const RETRY_AFTER_MS = 5000;

/**
 * Opens the notebook in this tab. A closing tab cannot wait for the store, so each keystroke also goes to
 * localStorage, under a key whose Web Lock the tab holds for life. Whoever gets that lock next saves the rest.
 */
export async function openNotebook(store: Store, onWrite: () => void): Promise<Notebook> {
  const ownKey = DRAFTS + crypto.randomUUID();
  await new Promise((held) => navigator.locks.request(ownKey, () => new Promise(() => held(true))));
  const otherTabs = new BroadcastChannel("notebook");
  let isSaveDue = false;
  let isKept = true;

  const notebook = new Notebook(storeFiles(store, { name: "notes" }), {
    lock: (work) => navigator.locks.request(NOTES_LOCK, work),
    keep(drafts) {
      try {
        if (drafts.length) localStorage.setItem(ownKey, JSON.stringify(drafts));
        else localStorage.removeItem(ownKey);
        isKept = true;
      } catch {
        isKept = false; // It is full, so closing the tab has to wait for the store.
      }
      if (!drafts.length || isSaveDue) return;
      isSaveDue = true;
      setTimeout(save, notebook.state.get().error ? RETRY_AFTER_MS : SAVE_AFTER_MS);
    },
    announce(ids) {
      otherTabs.postMessage(ids);
      onWrite();
    },
  });

  function save(): void {
    isSaveDue = false;
    notebook.save();
  }

  const awaited = new Set([ownKey]);
  function adoptWhenClosed(key: string | null): void {
    if (!key?.startsWith(DRAFTS) || awaited.has(key)) return;
    awaited.add(key);
    navigator.locks.request(key, () => {
      notebook.adopt(JSON.parse(localStorage.getItem(key) ?? "[]"));
      if (isKept) localStorage.removeItem(key);
    });
  }

  otherTabs.onmessage = ({ data }) => notebook.load(data);
  await notebook.load();
  Object.keys(localStorage).forEach(adoptWhenClosed);
  addEventListener("storage", ({ key }) => adoptWhenClosed(key));
  addEventListener("beforeunload", (event) => isKept || event.preventDefault());
  return notebook;
}

/** Has every tab, this one too, read the notes again. */
export function reloadTabs(): void {
  const tabs = new BroadcastChannel("notebook");
  tabs.postMessage(undefined);
  tabs.close();
}
