import { untilAborted, withAbort } from "../../core/async.js";
import { after } from "../../core/time.js";

const STALL_MS = 60_000;
const LEAST_BYTES = 10_000;

/** Runs a download, and ends it if a minute brings next to nothing. `work` reports how many bytes it has so far. */
export function unlessStalled<T>(
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal, report: (bytes: number) => void) => Promise<T>,
): Promise<T> {
  return withAbort([signal], (controller) => {
    const stall = () => controller.abort(new Error(`under ${LEAST_BYTES / 1000} kB came in a minute`));
    let [cancel, counted] = [after(STALL_MS, stall), 0];
    const report = (bytes: number) => {
      if (controller.signal.aborted || bytes < counted + LEAST_BYTES) return;
      cancel();
      [cancel, counted] = [after(STALL_MS, stall), bytes];
    };
    return untilAborted(work(controller.signal, report), controller.signal).finally(() => cancel());
  });
}
