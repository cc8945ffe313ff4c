import { openStore, opfsFiles } from "victor-edge/browser";
import { explain } from "./errors.ts";
import { moveOldNotes } from "./old-notes.ts";
import { startSearch } from "./search.ts";
import { startSync } from "./sync.ts";
import { openNotebook } from "./tab.ts";
import { setting, watched } from "./watched.ts";

const { PROD, VITE_EMBEDDER, VITE_LLAMACPP, VITE_OLLAMA_MODEL = "qwen3:4b" } = import.meta.env;

export type App = Awaited<ReturnType<typeof openApp>>;

/** Everything but the page. */
export async function openApp() {
  const store = await openStore("notebook", { persist: false });
  const sync = startSync(store);
  /** Whether the browser has promised not to clear the notes. It is asked once there is one to keep. */
  const isPersistent = watched<boolean | undefined>(undefined);
  const persist = async () => isPersistent.set((await navigator.storage?.persist()) ?? false);
  const notebook = await openNotebook(store, sync.soon);
  const stopWaiting = notebook.state.subscribe(() => {
    if (!notebook.state.get().notes.length) return;
    stopWaiting();
    persist();
  });
  addEventListener("appinstalled", persist);

  // The address names the open note, so that Back and Reload work.
  const followAddress = () => notebook.open(/^#([\w ()-]+)$/.exec(location.hash.replaceAll("%20", " "))?.[1]);
  addEventListener("hashchange", followAddress);
  followAddress();

  const problem = watched("");
  const report = (doing: string) => (error: unknown) => problem.set(`${doing} ${explain(error)}`);
  navigator.locks
    .request("old-notes", () => moveOldNotes(opfsFiles("notes"), notebook, store.records))
    .catch(report("Some notes of the earlier version are not here yet. The next start tries again."));
  if (PROD) navigator.serviceWorker?.register("offline.js").catch(report("The app will not work offline."));

  return {
    notebook,
    sync,
    search: startSearch(notebook, VITE_EMBEDDER),
    model: setting("notes:model", {
      server: VITE_LLAMACPP ? "llamacpp" : "ollama",
      address: `${VITE_LLAMACPP ?? ""}`,
      name: `${VITE_OLLAMA_MODEL}`,
    }),
    isPersistent,
    isWarned: setting("notes:warned", false),
    problem,
    report,
  };
}
