import { backoff, onAbort, sleep, withAbort } from "../../core/async.js";
import { checkCounts, type VictorError } from "../../core/errors.js";
import { checkOptions } from "../../core/options.js";
import type { Store } from "../../core/ports/store.js";
import type { SyncResult } from "./kind.js";
import { SYNC_OPTIONS, type SyncOptions, syncer } from "./sync.js";

/** The options of `keepSynced()`: those of `sync()`, and how often. */
export interface LiveSyncOptions extends SyncOptions {
  /** The time from the end of one sync to the start of the next. The default is 3 s. */
  intervalMs?: number;
  /** Called after each sync, also if it moved nothing. */
  onSync?(result: SyncResult): void;
  /** Called after each failure. The next try comes later each time, up to 30 s. The default logs each new error. */
  onError?(error: VictorError): void;
}

/** What `keepSynced()` returns. */
export interface LiveSync {
  /** Syncs without waiting for the interval, as after a change. Its outcome goes to `onSync` or `onError`. */
  now(): void;
  /** Ends the syncing, and resolves once the store is no longer in use. */
  stop(): Promise<void>;
}

/** Syncs now, and again and again until it is stopped. It outlasts a lost connection. */
export function keepSynced(
  store: Store,
  other: Store | string | URL,
  options: LiveSyncOptions = {},
): LiveSync {
  checkOptions("keepSynced()", options, [...SYNC_OPTIONS, "intervalMs", "onSync", "onError"]);
  let lastLogged = "";
  const log = ({ message }: VictorError) => {
    if (message !== lastLogged) console.error(message);
    lastLogged = message;
  };
  const { intervalMs = 3000, onSync, onError = log } = options;
  checkCounts(1, { intervalMs });
  const syncOnce = syncer(store, other, options);
  const stopper = new AbortController();
  let alarm = new AbortController();

  const ended = withAbort([options.signal, stopper.signal], async ({ signal }) => {
    onAbort(signal, () => alarm.abort());
    for (let failures = 0; !signal.aborted; ) {
      alarm = new AbortController();
      try {
        const result = await syncOnce(signal);
        [failures, lastLogged] = [0, ""];
        onSync?.(result);
      } catch (error) {
        failures++;
        if (!signal.aborted) onError(error as VictorError);
      }
      await sleep(Math.max(intervalMs, failures && backoff(failures, intervalMs)), alarm.signal).catch(
        () => {},
      );
    }
  });
  return {
    now: () => alarm.abort(),
    stop() {
      stopper.abort();
      return ended;
    },
  };
}
