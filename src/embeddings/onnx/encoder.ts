import type { InferenceSession, Tensor } from "onnxruntime-web/wasm";
import { sleep } from "../../core/async.js";
import { messageOf, VictorError } from "../../core/errors.js";
import { stopwatch } from "../../core/time.js";
import type { Engine, OnnxEngine, Runtime } from "./engine.js";
import type { ModelBytes } from "./source.js";
import { isUnreadable, pairTokens, type Tokens, textTokens } from "./tokens.js";

/** The engine never gives up its thread by itself, so after this long timers and an abort get their turn. */
const BUSY_MS = 200;

type Pooling = "mean" | "cls";

/** Texts to embed, or to score against a query. Plain data, since it may pass to a Web Worker. */
export type Job = { texts: readonly string[]; maxTokens: number } & (
  | { pooling: Pooling }
  | { query: string }
);

/** A model that is loaded. */
export interface Encoder {
  runsOn: OnnxEngine;
  /** For each text its vector, or with a query the logit of each of its passages. */
  encode(job: Job, signal?: AbortSignal): Promise<Float32Array[]>;
  close(): Promise<void>;
}

/** @internal Loads a model on this thread. */
export async function loadEncoder(
  bytes: ModelBytes,
  { runtime, sessionOptions = {}, ...runsOn }: Engine,
): Promise<Encoder> {
  const { Tokenizer } = await import("@huggingface/tokenizers");
  const tokenizer = await explained(
    "tokenizer.json",
    async () => new Tokenizer(JSON.parse(new TextDecoder().decode(bytes.tokenizer)), {}),
  );
  const session = await explained("the model", () =>
    runtime.InferenceSession.create(bytes.weights, sessionOptions),
  );

  // One text a run. A quantised model scales each batch as a whole, so that a text's result would depend
  // on its neighbours. Only very short texts on the native engine would be faster in batches.
  const run = (tokens: Tokens) => explained("a text", () => runOnce(runtime, session, tokens));

  async function encodeOne(text: string, job: Job): Promise<Float32Array> {
    if ("pooling" in job) {
      const vector = pool(await run(textTokens(tokenizer, text, job.maxTokens)), job.pooling);
      return isUnreadable(tokenizer, text) ? unrelatedVector(text, vector.length) : vector;
    }
    if (isUnreadable(tokenizer, job.query)) return Float32Array.of(Number.NEGATIVE_INFINITY);
    const pairs = await explained("a text", async () =>
      pairTokens(tokenizer, job.query, text, job.maxTokens),
    );
    const logits: number[] = [];
    for (const pair of pairs) logits.push(logitOf(await run(pair)));
    return Float32Array.from(logits);
  }

  return {
    runsOn,
    async encode(job, signal) {
      const results: Float32Array[] = [];
      let busyFor = stopwatch();
      for (const text of job.texts) {
        signal?.throwIfAborted();
        results.push(await encodeOne(text, job));
        if (busyFor() < BUSY_MS) continue;
        await sleep(0);
        busyFor = stopwatch();
      }
      return results;
    },
    close: () => session.release(),
  };
}

async function runOnce(runtime: Runtime, session: InferenceSession, { ids, types }: Tokens): Promise<Tensor> {
  const given: Record<string, number[] | undefined> = { input_ids: ids, token_type_ids: types };
  const feeds = session.inputNames.map((name) => {
    const values = given[name]
      ? BigInt64Array.from(given[name], BigInt)
      : new BigInt64Array(ids.length).fill(name === "attention_mask" ? 1n : 0n);
    return [name, new runtime.Tensor("int64", values, [1, ids.length])];
  });
  const wanted =
    session.outputNames.find((name) => name === "sentence_embedding") ?? (session.outputNames[0] as string);
  return (await session.run(Object.fromEntries(feeds), [wanted]))[wanted] as Tensor;
}

/** The text's vector, at length 1, from one for each token or one that is pooled already. */
function pool({ data, dims }: Tensor, pooling: Pooling): Float32Array {
  const width = dims.at(-1) as number;
  if (width === 1)
    throw new VictorError(
      "engine_failed",
      "This model gives a score and no vector. Use it with onnxReranker.",
    );
  const vector = new Float32Array(width);
  const end = pooling === "cls" ? width : data.length;
  for (let start = 0; start < end; start += width) {
    for (let at = 0; at < width; at++) (vector[at] as number) += data[start + at] as number;
  }
  const length = Math.hypot(...vector);
  return vector.map((value) => value / length);
}

/** A vector that is near only that of the same text. */
function unrelatedVector(text: string, width: number): Float32Array {
  let hash = 0x811c9dc5;
  const stir = (number: number) => {
    hash = Math.imul(hash ^ (hash >>> 15) ^ number, 0x2c1b3c6d);
    return hash;
  };
  for (let at = 0; at < text.length; at++) stir(text.charCodeAt(at));
  return Float32Array.from({ length: width }, (_, at) => (stir(at) < 0 ? -1 : 1) / Math.sqrt(width));
}

function logitOf({ data }: Tensor): number {
  if (data.length === 1) return data[0] as number;
  throw new VictorError(
    "engine_failed",
    `onnxReranker needs a cross-encoder, which gives one score. This model gives ${data.length} numbers.`,
  );
}

async function explained<T>(what: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    const remedy =
      "Check that the model's files are whole, that maxTokens is within its window, and in a browser that the engine's .wasm file is served.";
    throw new VictorError("engine_failed", `The engine cannot read ${what}: ${messageOf(cause)}. ${remedy}`, {
      cause,
    });
  }
}
