import { threadsFor } from "../../../src/embeddings/onnx/engine.js";

/** The name of a worker that only says that it has started. */
export const PROBE = "victor-edge/probe";

/** How many threads the engine can use in this Web Worker, up to `wanted`. */
export async function usableThreads(wanted = threadsFor(navigator.hardwareConcurrency)): Promise<number> {
  // In Firefox 153, a worker that starts workers of its own can hang for good, and no probe can tell beforehand.
  if (navigator.userAgent.includes("Firefox/")) return 1;
  // A blob usually wraps a script from another origin, from which no thread can start.
  const isPossible = wanted > 1 && self.crossOriginIsolated && self.location.protocol !== "blob:";
  return isPossible && (await canStartWorker().catch(() => false)) ? wanted : 1;
}

/** Each thread is a worker of this worker. If a security policy forbids that, the engine waits for ever. */
function canStartWorker(): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = new Worker(self.location.href, { type: "module", name: PROBE });
    probe.onmessage = () => resolve(true);
    probe.onerror = () => resolve(false);
  });
}
