import { mkdir, stat, statfs } from "node:fs/promises";
import { dirname } from "node:path";
import { sleep } from "../../../src/core/async.js";
import { asVictorError, VictorError } from "../../../src/core/errors.js";
import { formatSize, type PullOptions } from "./progress.js";

const LOCK_STALE_MS = 15_000;
const LOCK_POLL_MS = 200;

const codeOf = (error: unknown) => (error as NodeJS.ErrnoException | undefined)?.code;

/** The size of a file, or `undefined` if there is no file at the path. */
export async function sizeOf(path: string): Promise<number | undefined> {
  const found = await stat(path).catch(() => undefined);
  return found?.isFile() ? found.size : undefined;
}

function diskFull(problem: string, cause?: unknown): VictorError {
  const remedy = "Free some space and try again, or set VICTOR_HOME to a folder on another disk.";
  return new VictorError("disk_full", `${problem} ${remedy}`, { cause });
}

export async function checkSpace(folder: string, needed: number): Promise<void> {
  const { bavail, bsize } = await statfs(folder);
  if (bavail * bsize >= needed) return;
  throw diskFull(
    `${folder} needs ${formatSize(needed)} more, and its disk has ${formatSize(bavail * bsize)}.`,
  );
}

/**
 * Runs `work` while no other process works on `path`, and explains what the disk refuses. The lock of a
 * process that died goes stale and is taken over. `work` is aborted if that happens to ours.
 */
export async function exclusively(
  path: string,
  options: PullOptions,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const lost = new AbortController();
  const signal = AbortSignal.any([lost.signal, options.signal ?? []].flat());
  const onCompromised = (cause: Error) =>
    lost.abort(new VictorError("busy", `Another process took over ${path}. Try again.`, { cause }));
  try {
    await mkdir(dirname(path), { recursive: true });
    const release = await acquire(path, onCompromised, options);
    try {
      await work(signal);
    } finally {
      if (!lost.signal.aborted) await release();
    }
  } catch (error) {
    signal.throwIfAborted();
    if (codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT") {
      throw diskFull(`The disk filled up while ${path} was written.`, error);
    }
    throw asVictorError(error, "download_failed", `Writing ${path}`);
  }
}

async function acquire(path: string, onCompromised: (error: Error) => void, options: PullOptions) {
  // Imported late, because importing it adds exit handlers to the process.
  const { lock } = await import("proper-lockfile");
  for (let polls = 0; ; polls++) {
    try {
      return await lock(path, { realpath: false, stale: LOCK_STALE_MS, onCompromised });
    } catch (error) {
      if (codeOf(error) !== "ELOCKED") throw error;
      if (!polls) options.onNotice?.(`Waiting for another process that is fetching ${path}.`);
      await sleep(LOCK_POLL_MS, options.signal);
    }
  }
}
