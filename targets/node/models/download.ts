import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { type FileHandle, open, rm } from "node:fs/promises";
import { backoff, sleep } from "../../../src/core/async.js";
import { VictorError } from "../../../src/core/errors.js";
import { after } from "../../../src/core/time.js";
import type { PinnedFile } from "./catalogue.js";
import { sizeOf } from "./disk.js";
import { askHub, connectionFailed, urlOf } from "./hub.js";
import { type PullOptions, progressOf } from "./progress.js";

/** Attempts in a row that may end without a new byte. */
const MAX_ATTEMPTS = 4;
/** Smaller files come and go too quickly for a progress bar. */
const SHOWN_FROM_BYTES = 5e6;
export const SILENCE_MS = 60_000;

export interface DownloadOptions extends PullOptions {
  /** How long the hub may send nothing. */
  silenceMs?: number;
  firstRetryMs?: number;
}

/** Completes the file at `path`, from wherever an earlier attempt stopped, and verifies it. */
export async function download(file: PinnedFile, path: string, options: DownloadOptions): Promise<void> {
  const shown = file.size < SHOWN_FROM_BYTES ? {} : options;
  const report = progressOf(`Downloading ${file.path}`, file.size, shown);
  let have = (await sizeOf(path)) ?? 0;
  for (let attempt = 1, most = have; have < file.size; attempt++) {
    const failure = await transfer(file, path, have, report, options).catch((error: unknown) => error);
    options.signal?.throwIfAborted();
    if (failure === undefined) break;
    have = (await sizeOf(path)) ?? 0;
    if (have > most) [most, attempt] = [have, 1];
    if (!(failure instanceof VictorError && failure.retryable) || attempt >= MAX_ATTEMPTS) throw failure;
    await sleep(backoff(attempt, options.firstRetryMs ?? 500), options.signal);
  }

  const sha256 = await checksum(path, progressOf(`Verifying ${file.path}`, file.size, shown), options.signal);
  if (sha256 === file.sha256) return;
  await rm(path);
  throw new VictorError(
    "checksum_mismatch",
    `${file.repository}/${file.path} arrived with the SHA-256 ${sha256}, not ${file.sha256}, and was deleted. Try again, and check HF_ENDPOINT and any proxy.`,
  );
}

async function transfer(
  file: PinnedFile,
  path: string,
  offset: number,
  report: (done: number) => void,
  { signal, silenceMs = SILENCE_MS }: DownloadOptions,
): Promise<void> {
  const url = urlOf(file);
  const connection = new AbortController();
  const watch = () => after(silenceMs, () => connection.abort(`nothing came for ${silenceMs / 1000} s`));
  let stopWatching = watch();
  let output: FileHandle | undefined;
  try {
    const response = await askHub(url, {
      headers: offset ? { range: `bytes=${offset}-` } : {},
      signal: AbortSignal.any([connection.signal, signal ?? []].flat()),
    });
    // A server that knows no ranges sends the whole file.
    let done = response.status === 206 ? offset : 0;
    output = await open(path, done ? "a" : "w");
    const reader = response.body?.getReader();
    while (done < file.size) {
      stopWatching();
      stopWatching = watch();
      const chunk = await reader?.read().catch((error: unknown) => {
        throw connectionFailed(url, error);
      });
      if (!chunk?.value) throw connectionFailed(url, `it ended after ${done} of ${file.size} bytes`);
      await output.appendFile(chunk.value);
      done += chunk.value.length;
      report(Math.min(done, file.size));
    }
    await output.datasync();
  } finally {
    stopWatching();
    connection.abort();
    await output?.close();
  }
}

export async function checksum(
  path: string,
  report: (done: number) => void,
  signal?: AbortSignal,
): Promise<string> {
  const hash = createHash("sha256");
  const input = createReadStream(path, { signal, highWaterMark: 1 << 22 });
  let done = 0;
  for await (const chunk of input as AsyncIterable<Buffer>) {
    hash.update(chunk);
    done += chunk.length;
    report(done);
  }
  return hash.digest("hex");
}
