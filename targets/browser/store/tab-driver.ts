import type { Row, SqlDriver, Statement } from "../../../src/adapters/sql/driver.js";
import { keyedQueue } from "../../../src/core/async.js";
import { VictorError } from "../../../src/core/errors.js";
import { type Broadcast, type Failure, fromFailure, type Reply } from "./protocol.js";

/**
 * Sends statements to whichever worker owns the database, and again to the next owner if that one goes
 * without an answer. `worker` is this tab's candidate. It ends with the driver.
 */
export function tabDriver(folder: string, worker: Worker): SqlDriver {
  const client = crypto.randomUUID();
  const [everyone, inbox] = [new BroadcastChannel(folder), new BroadcastChannel(client)];
  const broadcast = (message: Broadcast) => everyone.postMessage(message);
  const inOrder = keyedQueue();
  let owner: string | undefined;
  let seq = 0;
  let ended: Error | undefined;
  let open:
    | { statements: readonly Statement[]; resolve(rows: Row[][]): void; reject(error: Error): void }
    | undefined;

  function send(): void {
    if (open && owner) broadcast({ type: "request", owner, client, seq, statements: open.statements });
  }

  function end(reason: Error): void {
    ended ??= reason;
    open?.reject(ended);
    worker.terminate();
    everyone.close();
    inbox.close();
  }

  everyone.onmessage = ({ data }: MessageEvent<Broadcast>) => {
    if (data.type !== "owner" || data.owner === owner) return;
    owner = data.owner;
    send();
  };
  inbox.onmessage = ({ data }: MessageEvent<Reply>) => {
    // The request has gone to the new owner too, whose answer is the one that counts.
    if (data.owner !== owner) return;
    if (data.failure) open?.reject(fromFailure(data.failure));
    else open?.resolve(data.rows as Row[][]);
    open = undefined;
  };
  worker.onmessage = ({ data }: MessageEvent<Failure>) => end(fromFailure(data));
  worker.onerror = ({ message }) => end(workerFailure(message));
  worker.postMessage(folder);
  broadcast({ type: "hello" });

  const batch = (statements: readonly Statement[]) =>
    inOrder(folder, () => {
      return new Promise<Row[][]>((resolve, reject) => {
        if (ended) throw ended;
        open = { statements, resolve, reject };
        seq++;
        send();
      });
    });

  return {
    batch,
    execute: async (statement) => (await batch([statement]))[0] as Row[],
    close: () =>
      inOrder(folder, async () =>
        end(new VictorError("store_failed", "The store is closed. Open it again.")),
      ),
  };
}

function workerFailure(reason = "its script did not load"): VictorError {
  return new VictorError(
    "worker_failed",
    `The store's worker failed: ${reason}. Bundle "victor-edge/browser/worker" as store-worker.js beside the page's script, or pass workerURL.`,
  );
}
