export interface PullOptions {
  signal?: AbortSignal;
  /** Gets a line for the user when something slow starts, or when another model is taken. */
  onNotice?(line: string): void;
  /** `done` and `total` count bytes. Each stage has its own `label`, and ends with `done` at `total`. */
  onProgress?(progress: { label: string; done: number; total: number }): void;
}

const REPORT_EVERY_MS = 100;

/** Returns a function to call with the bytes done so far. It reports at most ten times a second. */
export function progressOf(label: string, total: number, options: PullOptions): (done: number) => void {
  let reportedAt = Number.NEGATIVE_INFINITY;
  return (done) => {
    if (done < total && performance.now() - reportedAt < REPORT_EVERY_MS) return;
    reportedAt = performance.now();
    options.onProgress?.({ label, done, total });
  };
}

export function formatSize(bytes: number): string {
  return bytes < 1e9 ? `${Math.ceil(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}
