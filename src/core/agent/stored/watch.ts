// Follows one thread, whoever runs it. The journal is what counts. The events of a run in this process are shown
// on top of it as they come, and are replaced by what was stored when that run ends.

import { onAbort } from "../../async.js";
import type { RunEvent } from "../../journal/events.js";
import { after } from "../../time.js";
import type { PastEvent } from "../replay.js";
import type { Mark } from "./details.js";
import type { Since } from "./since.js";
import type { StoredThreads } from "./threads.js";

type ThreadEvent = RunEvent | PastEvent;

/** How often the store is asked what other processes have done. */
const POLL_MS = { running: 500, resting: 1500 };

export interface Sync extends Pick<Since, "cursor" | "isWhole"> {
  type: "sync";
  past: PastEvent[];
  /** The events so far of the run that is under way. They replace those that were sent of it before. */
  open: ThreadEvent[];
  title: string;
  settings: Record<string, string>;
  marks: Record<number, Mark>;
}

export type Update = Sync | { type: "events"; events: ThreadEvent[] };

/** A run in this process. */
export interface LiveRun {
  readonly isOver: boolean;
  /** Nothing if it has not begun, or if its first events are no longer kept. */
  soFar(): RunEvent[] | undefined;
  from(position: number): AsyncIterable<RunEvent>;
}

/** The runs in this process. */
export interface Live {
  runOf(thread: string): LiveRun | undefined;
  /** Asks the other processes for the thread's run. If one has it, `runOf` gives it, and the listeners hear that. */
  seek?(thread: string): void;
  /** `listener` hears when a run begins or ends, and when the thread is renamed or deleted. */
  listen(thread: string, listener: () => void): () => void;
}

/** It begins with a `sync`, and sends one whenever a run begins or ends. */
export async function* watchThread(
  stored: StoredThreads,
  live: Live,
  { thread, cursor }: { thread: string; cursor: string },
  signal: AbortSignal,
): AsyncGenerator<Update> {
  let [isTold, wake, stopListening] = [true, () => {}, () => {}];
  // Once, and then again at each read: a Worker ends a request whose client has left with no word to its code.
  const tell = () => {
    isTold = true;
    stopListening();
    wake();
  };
  onAbort(signal, () => {
    stopListening();
    wake();
  });

  let [before, details]: [Since | undefined, string] = [undefined, ""];
  while (!signal.aborted) {
    // Another process may have renamed it.
    const [earlier, latest] = [details, JSON.stringify(await stored.given(thread))];
    [details, isTold] = [latest, isTold || latest !== earlier];
    if (isTold || !before || (await stored.hasChanged(thread, before))) {
      const sent = isTold ? undefined : before;
      isTold = false;
      stopListening();
      if (!signal.aborted) stopListening = live.listen(thread, tell);
      const run = live.runOf(thread);
      const hadBegun = run?.soFar();
      before = await stored.since(thread, before?.cursor ?? cursor);
      const { past, open, isWhole } = before;
      if (open.length && !run) live.seek?.(thread);
      if (sent?.cursor === before.cursor && sent.open.length && open.length >= sent.open.length) {
        yield { type: "events", events: open.slice(sent.open.length) };
      } else {
        const named = await stored.details(thread);
        // A run that had begun before the read, and goes on after it, is the one that the journal has open.
        const soFar = hadBegun && open.length && !run?.isOver ? run?.soFar() : undefined;
        yield { type: "sync", cursor: before.cursor, isWhole, past, open: soFar ?? open, ...named };
        if (run && soFar) {
          for await (const event of run.from(soFar.length)) {
            if (
              (isTold && !run.isOver) ||
              signal.aborted ||
              event.type === "error" ||
              event.type === "stream_end"
            )
              break;
            yield { type: "events", events: [event] };
          }
          isTold = true;
        }
      }
    }
    if (isTold || signal.aborted) continue;
    await new Promise<void>((resolve) => {
      const cancel = after(before?.open.length ? POLL_MS.running : POLL_MS.resting, resolve);
      wake = () => resolve(cancel());
    });
  }
}
