import { getOrCreate } from "./get-or-create.js";
import { after } from "./time.js";

/** What a function returns that may be async or not. */
export type MaybePromise<T> = T | Promise<T>;

/** One real listener a signal, since Node warns of a leak at ten and a fan-out may have a thousand. */
const abortListeners = /* @__PURE__ */ new WeakMap<AbortSignal, Set<() => void>>();

/** Calls `listener` once `signal` is aborted, also if it already is. Returns a function that unsubscribes. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  if (!signal || signal.aborted) return () => {};
  const listeners: Set<() => void> = getOrCreate(abortListeners, signal, () => {
    signal.addEventListener("abort", () => {
      for (const notify of listeners) notify();
    });
    return new Set();
  });
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/**
 * Runs `work` with a controller that any of `signals` aborts. Unlike `AbortSignal.any`, it leaves nothing on
 * them, and keeps an `AbortSignal.timeout` alive, which Node 20 would collect before it fires.
 */
export async function withAbort<T>(
  signals: readonly (AbortSignal | undefined)[],
  work: (controller: AbortController) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const subscriptions = signals.map((signal) => onAbort(signal, () => controller.abort(signal?.reason)));
  try {
    return await work(controller);
  } finally {
    for (const unsubscribe of subscriptions) unsubscribe();
  }
}

/** Settles as `work` does, or rejects with the signal's reason `graceMs` after an abort. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal | undefined, graceMs = 0): Promise<T> {
  return new Promise((resolve, reject) => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const unsubscribe = onAbort(signal, () => {
      timer = setTimeout(() => reject(signal?.reason), graceMs);
    });
    work.then(resolve, reject).finally(() => {
      unsubscribe();
      clearTimeout(timer);
    });
  });
}

/** Rejects with the signal's reason if it is aborted first. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  let cancel: () => void;
  const elapsed = new Promise<void>((resolve) => {
    cancel = after(ms, resolve);
  });
  return untilAborted(elapsed, signal).finally(() => cancel());
}

/** Runs `work` with a signal that `signal` aborts, and that is aborted with `reason()` once `ms` have passed. */
export function withTimeLimit<T>(
  ms: number,
  reason: () => unknown,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  return withAbort([signal], async (controller) => {
    const cancel = after(ms, () => controller.abort(reason()));
    try {
      return await work(controller.signal);
    } finally {
      cancel();
    }
  });
}

/** The wait before retry number `attempt`: doubling from `baseMs` up to 30 s, less up to a quarter. */
export function backoff(attempt: number, baseMs: number): number {
  return Math.round(Math.min(baseMs * 2 ** (attempt - 1), 30_000) * (1 - Math.random() / 4));
}

/** Returns a function that runs the tasks of each key one after another, in the order given. */
export function keyedQueue(): <T>(key: string, task: () => Promise<T>) => Promise<T> {
  const tails = new Map<string, Promise<unknown>>();
  return (key, task) => {
    const result = tails.get(key)?.then(task) ?? task();
    const forget = () => tails.get(key) === tail && tails.delete(key);
    const tail: Promise<unknown> = result.then(forget, forget);
    tails.set(key, tail);
    return result;
  };
}
