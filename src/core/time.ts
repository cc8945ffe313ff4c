// Timers and durations. The wall clock can be set either way at any moment, so nothing here reads it.

/** `setTimeout` fires at once for more than this, which is 24.8 days. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Calls `action` after `ms`, however long that is. Returns a function that cancels it. */
export function after(ms: number, action: () => void): () => void {
  let timer: ReturnType<typeof setTimeout>;
  const wait = (left: number) => {
    timer =
      left > LONGEST_TIMER_MS
        ? setTimeout(() => wait(left - LONGEST_TIMER_MS), LONGEST_TIMER_MS)
        : setTimeout(action, left);
  };
  wait(ms);
  return () => clearTimeout(timer);
}

/** Calls `action` at least every `ms`. Returns a function that ends that. */
export function every(ms: number, action: () => void): () => void {
  const timer = setInterval(action, Math.min(ms, LONGEST_TIMER_MS));
  return () => clearInterval(timer);
}

/** Returns a function that gives the whole milliseconds since this call. */
export function stopwatch(): () => number {
  const startedAt = performance.now();
  return () => Math.round(performance.now() - startedAt);
}
