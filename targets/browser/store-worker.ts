// The entry point of the Web Worker that each `openStore` starts. It waits for its turn to own the database,
// and then answers every tab until it is ended.
import { type Database, loadSqlite, openDatabase } from "./store/database.js";
import { type Broadcast, type Reply, type Request, toFailure } from "./store/protocol.js";
import { exactlyOnce } from "./store/receipts.js";

function serve(folder: string, database: Database): void {
  const owner = crypto.randomUUID();
  const everyone = new BroadcastChannel(folder);
  const announce = () => everyone.postMessage({ type: "owner", owner } satisfies Broadcast);
  const run = exactlyOnce(database);

  function answer(request: Request): void {
    const inbox = new BroadcastChannel(request.client);
    try {
      inbox.postMessage({ owner, rows: run(request) } satisfies Reply);
    } catch (error) {
      inbox.postMessage({ owner, failure: toFailure(error) } satisfies Reply);
    }
    inbox.close();
  }

  everyone.onmessage = ({ data }: MessageEvent<Broadcast>) => {
    if (data.type === "hello") announce();
    if (data.type === "request" && data.owner === owner) answer(data);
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
  standBy(data).catch((error) => self.postMessage(toFailure(error)));
