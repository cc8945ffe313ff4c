// The stream with which a client follows one thread for as long as it shows it.
import { watchThread } from "../../core/agent/stored/watch.js";
import { after } from "../../core/time.js";
import type { ThreadEvent } from "../../core/view/fold.js";
import { frame, sseResponse } from "./sse.js";
import type { Threads } from "./threads.js";

/** The client then connects again, so one who has lost the right to read does not go on reading. */
const LONGEST_MS = 300_000;

export async function watchResponse(
  threads: Threads,
  id: string,
  { cursor = "", socket }: { cursor?: string; socket?: string },
): Promise<Response> {
  await threads.checkRead(id);
  const [{ host, stored }, leaving] = [threads, new AbortController()];
  // Before the first read, so that no change comes between that and the socket.
  let ticket = socket && host.socketTicket?.();
  const usesSocket = !!ticket;
  const updates = watchThread(stored, host.live, { thread: threads.storedId(id), cursor }, leaving.signal);
  const stopTimer = after(LONGEST_MS, () => leaving.abort());
  const leave = () => {
    stopTimer();
    leaving.abort();
  };
  const show = threads.showing(id);
  const shown = (events: ThreadEvent[]) =>
    Promise.all(
      events.map(async (event) =>
        event.type === "run_end"
          ? { ...event, interrupts: await threads.shown(id, event.interrupts) }
          : show(event as never),
      ),
    );

  // A failure of the first read is the response, and a later one ends the stream.
  const first = await updates.next().catch((error) => {
    leave();
    throw error;
  });
  async function* frames() {
    try {
      for (let next = first; !next.done; next = await updates.next()) {
        const update = next.value;
        yield frame(
          update.type === "sync"
            ? { ...update, past: await shown(update.past), open: await shown(update.open) }
            : { ...update, events: await shown(update.events) },
        );
        if (usesSocket && update.type === "sync" && !update.open.length) {
          if (ticket) yield frame({ type: "socket", ticket });
          return;
        }
        ticket = undefined;
      }
    } catch {
      // The client connects again, and is then told what is wrong.
    } finally {
      leave();
    }
  }
  return sseResponse(frames(), {}, leave);
}
