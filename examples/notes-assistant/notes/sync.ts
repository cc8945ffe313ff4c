import type { Records, Store, VictorError } from "victor-edge";
import { keepSynced, type LiveSync, sync } from "victor-edge/sync";
import { explain } from "./errors.ts";
import { NOTES_LOCK, reloadTabs } from "./tab.ts";
import { setting, watched } from "./watched.ts";

export interface Hub {
  url: string;
  token: string;
  passphrase: string;
}

export interface SyncStatus {
  isOn: boolean;
  syncedAt?: number;
  error?: string;
}

export type Sync = ReturnType<typeof startSync>;

const INTERVAL_MS = 15_000;
const AFTER_WRITE_MS = 2000;

/** Keeps the store in step with the hub of the settings, if there is one. */
export function startSync(unguarded: Store) {
  const store = guarded(unguarded);
  const hub = setting<Hub | undefined>("notes:hub", undefined);
  const status = watched<SyncStatus>({ isOn: false });
  let live: LiveSync | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let hasNews = false;

  const optionsFor = ({ token, passphrase }: Hub) => ({
    headers: { authorization: `Bearer ${token.trim()}` },
    passphrase,
    onProgress({ received }: { received: number }) {
      hasNews ||= received > 0;
    },
  });

  /** A sync that fails halfway may also have brought notes. */
  function finish(outcome: Partial<SyncStatus>): void {
    if (hasNews) reloadTabs();
    hasNews = false;
    status.set({ ...status.get(), error: undefined, ...outcome });
  }

  function restart(): void {
    const chosen = hub.get();
    live?.stop();
    finish({ isOn: !!chosen, syncedAt: undefined });
    live =
      chosen &&
      keepSynced(store, chosen.url, {
        ...optionsFor(chosen),
        intervalMs: INTERVAL_MS,
        onSync: () => finish({ syncedAt: Date.now() }),
        onError: (error) => finish({ error: explainFailure(error) }),
      });
  }

  const now = () => live?.now();
  hub.subscribe(restart);
  for (const event of ["online", "focus", "visibilitychange"]) addEventListener(event, now);
  restart();

  return {
    hub,
    status,
    now,
    soon() {
      clearTimeout(timer);
      timer = setTimeout(now, AFTER_WRITE_MS);
    },
    /** Keeps the settings only if a sync with them works. Otherwise it returns what is wrong. */
    async connect(wanted: Hub): Promise<string | undefined> {
      try {
        await sync(store, wanted.url, optionsFor(wanted));
        finish({});
        hub.set(wanted);
      } catch (error) {
        finish({});
        return explainFailure(error as VictorError);
      }
    },
    disconnect: () => hub.set(undefined),
  };
}

/** A save reads a note and then writes it. Sync's writes take the same lock, so that none falls in between. */
function guarded(store: Store): Store {
  const { records } = store;
  const write: Records["write"] = (...args) =>
    navigator.locks.request(NOTES_LOCK, () => records.write(...args));
  const update: Records["update"] = async (...args) =>
    await navigator.locks.request(NOTES_LOCK, () => records.update(...args));
  return { ...store, records: { ...records, write, update } };
}

function explainFailure(error: VictorError): string {
  if (error.code === "unauthorized")
    return "The hub refused the token. It prints the right one when it starts.";
  if (error.code !== "sync_failed" || !error.retryable) return explain(error);
  if (!navigator.onLine) return "You are offline. Your notes are saved on this device.";
  return `${error.message}. Check that the hub runs, and that its APP_ORIGIN has ${location.origin}.`;
}
