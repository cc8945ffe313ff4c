import { chmod, mkdir, open, rename, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { checkpointFolder, checkpointsIn, digest, removeCheckpoints } from "./checkpoint-files.js";
import type { LlamaSequence } from "./engine-types.js";

/** Loading a file must spare this many tokens, and this share of those that it holds. */
const MIN_GAIN = { tokens: 128, share: 0.05 };
/** llama.cpp's state file begins with a mark, a version, the count of its tokens, and those tokens. */
const HEADER_WORDS = 3;

const OWNER_ONLY = 0o600;

/**
 * The KV caches of the latest conversations, on disk. A prompt takes whichever has the most in common with
 * it, so a fork starts from its origin, and a new thread from another's system prompt. Nothing here throws
 * for a file that is missing or damaged: that costs a prefill.
 */
export class Checkpoints {
  readonly #folder = checkpointFolder();
  readonly #model: string;

  /** `model` must differ for any two models, since the engine may crash on another's cache. */
  constructor(
    model: unknown,
    private readonly sequence: LlamaSequence,
    private readonly count: number,
  ) {
    this.#model = digest(model);
  }

  /** `id` is the digest of the conversation's name. */
  async save(id: string): Promise<void> {
    const stem = join(this.#folder, `${this.#model}-${id}`);
    const partial = `${stem}.kv.${process.pid}`;
    // The files spell out conversations, so they are the user's alone.
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    try {
      await writeFile(partial, "", { mode: OWNER_ONLY });
      await this.sequence.saveStateToFile(partial);
      const path = `${stem}-${(await stat(partial)).size}.kv`;
      await rename(partial, path);
      const others = (await this.#newestFirst()).filter((other) => other !== path);
      const kept = others.filter((other) => !other.startsWith(stem)).slice(0, this.count - 1);
      for (const other of others) if (!kept.includes(other)) await rm(other, { force: true });
      for (const other of kept) await chmod(other, OWNER_ONLY);
    } finally {
      await rm(partial, { force: true });
    }
  }

  remove(id: string): Promise<void> {
    return removeCheckpoints(this.#folder, [id]);
  }

  /** Loads the file that shares most with `prompt`, if that is much more than the cache shares now. */
  async restoreFor(prompt: readonly number[]): Promise<void> {
    const { sequence } = this;
    const present = sharedLength(sequence.contextTokens, prompt);
    if (prompt.length - present < MIN_GAIN.tokens) return;

    let best: { path?: string; gain: number } = { gain: MIN_GAIN.tokens };
    for (const path of await this.#newestFirst()) {
      if (!path.startsWith(join(this.#folder, this.#model)) || !path.endsWith(".kv")) continue;
      const tokens = await tokensOf(path, sequence.contextSize).catch(() => []);
      const gain = sharedLength(tokens, prompt) - present;
      if (gain > Math.max(best.gain, tokens.length * MIN_GAIN.share)) best = { path, gain };
    }
    const { path } = best;
    if (!path) return;
    try {
      await sequence.loadStateFromFile(path, { acceptRisk: true });
      await utimes(path, new Date(), new Date());
    } catch {
      await sequence.clearHistory();
      await rm(path, { force: true }).catch(() => {});
    }
  }

  async #newestFirst(): Promise<string[]> {
    const files = (await checkpointsIn(this.#folder)).map(async ({ path }) => ({
      path,
      usedAt: (await stat(path).catch(() => undefined))?.mtimeMs ?? 0,
    }));
    return (await Promise.all(files)).sort((a, b) => b.usedAt - a.usedAt).map(({ path }) => path);
  }
}

/** None if the engine could not load the file: it has more than `limit`, or not the size in its name, which would crash it. */
async function tokensOf(path: string, limit: number): Promise<ArrayLike<number>> {
  if (!path.endsWith(`-${(await stat(path)).size}.kv`)) return [];
  const words = new Uint32Array(HEADER_WORDS + limit);
  const file = await open(path);
  await file.read(words).finally(() => file.close());
  const count = words[HEADER_WORDS - 1] as number;
  return count > limit ? [] : words.subarray(HEADER_WORDS, HEADER_WORDS + count);
}

function sharedLength(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
