import { type SubmitEvent, useState } from "react";
import type { Hub, Sync, SyncStatus } from "../notes/sync.ts";
import { Button, useWatched, when } from "./parts.tsx";

export function syncSummary({ isOn, syncedAt, error }: SyncStatus): string {
  if (!isOn) return "On this device only";
  if (error) return "Not synced. See Settings";
  return syncedAt ? `Synced · ${when(syncedAt)}` : "Syncing…";
}

export function SyncSettings({ sync }: { sync: Sync }) {
  const hub = useWatched(sync.hub);
  const status = useWatched(sync.status);
  const [attempt, setAttempt] = useState<{ isBusy?: boolean; error?: string }>({});

  async function connect(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const wanted = Object.fromEntries(new FormData(event.currentTarget)) as unknown as Hub;
    setAttempt({ isBusy: true });
    setAttempt({ error: await sync.connect(wanted) });
  }

  const error = hub ? status.error : attempt.error;
  return (
    <>
      <h3>Sync</h3>
      {hub ? (
        <>
          <p className="quiet">
            Notes are encrypted here, and sync through {hub.url}.{" "}
            {status.syncedAt && `Last synced: ${when(status.syncedAt)}.`}
          </p>
          <div className="row">
            <Button onClick={sync.now}>Sync now</Button>
            <Button onClick={sync.disconnect}>Turn off sync</Button>
          </div>
        </>
      ) : (
        <form onSubmit={connect}>
          <p className="quiet">
            The hub gets your notes only encrypted. Use the same passphrase on each device, and write it down:
            nobody can recover it. This browser remembers it until you turn sync off.
          </p>
          <div className="fields">
            <label>
              Hub address
              <input name="url" type="url" required placeholder="http://localhost:8787" />
            </label>
            <label>
              Token
              <input name="token" required autoComplete="off" spellCheck={false} />
            </label>
            <label>
              Passphrase
              <input
                name="passphrase"
                type="password"
                required
                minLength={12}
                placeholder="12 characters or more"
              />
            </label>
          </div>
          <Button type="submit" className="primary" disabled={attempt.isBusy}>
            {attempt.isBusy ? "Connecting…" : "Turn on sync"}
          </Button>
        </form>
      )}
      {error && (
        <p className="banner danger" role="alert">
          {error}
        </p>
      )}
    </>
  );
}
