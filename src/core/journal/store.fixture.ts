import { VictorError } from "../errors.js";
import { memoryStore } from "./memory-store.js";

/** An empty store. When these tests run on another runtime, it is that runtime's own kind of store. */
export const newStore = async () => (globalThis.openTestStore ?? memoryStore)();

/**
 * `store` as seen by a process that dies at its commit number `at`, just "before" or just "after" the commit
 * lands. From then on it reaches nothing, so its lease stays behind. `onCommit` sees each commit that lands.
 */
export function dying(store, at, when, onCommit = () => {}) {
  const view = { ...store, commits: 0, dead: false };
  const die = () => {
    view.dead = true;
    throw new VictorError("crashed", "The process died.");
  };
  view.renew = async (...args) => (view.dead ? die() : store.renew(...args));
  view.append = async (thread, commit) => {
    if (view.dead || (++view.commits === at && when === "before")) die();
    const stored = await store.append(thread, commit);
    onCommit(commit);
    return view.commits === at ? die() : stored;
  };
  return view;
}
