import { invalidArgument } from "../errors.js";
import type { Entry, Store } from "../ports/store.js";
import { type RunContext, scopeOf } from "./context.js";
import { type SharedState, sharedState } from "./shared-state.js";
import { latestTurnOf } from "./turns.js";

/**
 * What `journalOf()` returns: a way for a tool call, hook or node to read and add to the journal, which is
 * the stored list of all that has happened in a thread.
 */
export interface JournalAccess {
  /** Where in the thread this call, hook or node is. It is the `scope` of its entries. */
  readonly path: string;
  /** The store that has the thread. */
  readonly store: Store;
  /** How many entries the thread had when this run or resume began. No other run of the thread has this number. */
  readonly openedAt: number;
  /**
   * The turn's `workflow` state, for counting. Unlike with `ctx.state`, a change is made again when the code
   * runs again after a pause or a crash.
   */
  readonly meter: SharedState;
  /**
   * The current turn's entries at `path` and below it. By default those are the entries of this very call,
   * hook or node. `""` gives the whole turn.
   */
  entries(path?: string): readonly Entry[];
  /** Every entry of the thread. It reads the store, so its cost grows with the thread. */
  wholeThread(): Promise<readonly Entry[]>;
  /** Adds an entry, and returns its position in the thread. A type of your own begins with `custom.`. */
  write(type: "files" | `custom.${string}`, data: object): number;
  /** Resolves once all that was written is stored. Call it before an effect. It throws if the run was aborted. */
  commit(): Promise<void>;
}

/**
 * Opens the journal of the thread that `ctx` belongs to, so that a tool, hook or node can read its entries
 * and add its own.
 */
export function journalOf(ctx: RunContext): JournalAccess {
  const scope = scopeOf(ctx);
  const { journal } = scope.run;
  return {
    path: scope.path,
    store: journal.store,
    openedAt: journal.openedAt,
    get meter() {
      // Changes are found again by their numbers, and none has had a number this high.
      const state = () =>
        sharedState(scope.child("meter"), "workflow", { questions: 0, changes: journal.length });
      return {
        get: (key) => state().get(key),
        set: (key, value) => state().set(key, value),
        update: (key, change) => state().update(key, change),
      } satisfies SharedState;
    },
    entries: (path = scope.path) => (path ? journal.under(path) : latestTurnOf(journal.history).entries),
    wholeThread: () => journal.whole(),
    write(type, data) {
      if (type !== "files" && !`${type}`.startsWith("custom."))
        throw invalidArgument(
          `The type of your own entry must begin with "custom.", and "${type}" does not.`,
        );
      scope.write(type, data);
      return journal.length - 1;
    },
    commit: () => scope.commit(),
  };
}
