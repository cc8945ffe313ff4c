// The entry point of the Web Worker that each `openStore` starts. It waits for its turn to own the database,
// and then answers every tab until it is ended.
import { keyedQueue } from "../../src/core/async.js";
import { VictorError } from "../../src/core/errors.js";
import { isQuotaError } from "./storage.js";
import { type Database, loadSqlite, openDatabase } from "./store/database.js";
import { type Broadcast, type Reply, type Request, toFailure } from "./store/protocol.js";
import { exactlyOnce } from "./store/receipts.js";

function explainQuota(error: unknown): unknown {
  if (!isQuotaError(error)) return error;
  return new VictorError(
    "store_full",
    "This site's storage quota is used up. Free some space on the disk or remove files that the site stores, then resume: what was stored is intact.",
  );
}

function serve(folder: string, database: Database): void {
  const owner = crypto.randomUUID();
  const everyone = new BroadcastChannel(folder);
  const announce = () => everyone.postMessage({ type: "owner", owner } satisfies Broadcast);
  const inOrder = keyedQueue();
  let run = exactlyOnce(database);

  async function answer(request: Request): Promise<void> {
    const inbox = new BroadcastChannel(request.client);
    try {
      const rows = run(request);
      await database.save();
      inbox.postMessage({ owner, rows } satisfies Reply);
    } catch (error) {
      run = exactlyOnce(database); // a failed save may have undone its table
      inbox.postMessage({ owner, failure: toFailure(explainQuota(error)) } satisfies Reply);
    }
    inbox.close();
  }

  everyone.onmessage = ({ data }: MessageEvent<Broadcast>) => {
    if (data.type === "hello") announce();
    if (data.type === "request" && data.owner === owner) void inOrder(folder, () => answer(data));
  };
  announce();
}

async function standBy(folder: string): Promise<void> {
  // Loaded now, since by this worker's turn the network may be gone, or a deploy may have moved the files.
  const sqlite = await loadSqlite();
  await navigator.locks.request(folder, async () => {
    serve(folder, await openDatabase(sqlite, folder));
    await new Promise(() => {}); // the browser releases the lock when this worker ends
  });
}

self.onmessage = ({ data }: MessageEvent<string>) =>
  standBy(data).catch((error) => self.postMessage(toFailure(explainQuota(error))));
