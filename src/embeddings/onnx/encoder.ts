import type { InferenceSession, Tensor } from "onnxruntime-web/wasm";
import { sleep } from "../../core/async.js";
import { messageOf, VictorError } from "../../core/errors.js";
import type { ModelBytes } from "./source.js";

const INSTALL = "npm install onnxruntime-web@1.31.1";
/** A batch this small stays in the processor's cache, and lets an abort through soon. */
const BATCH_TOKENS = 256;
/** More characters than this for each token that the model reads need not be looked at. */
const CHARS_A_TOKEN = 16;

/** Plain data, since it may pass to a Web Worker. */
export interface EncoderSettings {
  pooling: "mean" | "cls";
  maxTokens: number;
  /** The engine's .wasm file, or its URL. */
  wasm?: Uint8Array | string;
}

/** A model that is loaded. */
export interface Encoder {
  encode(texts: readonly string[], signal?: AbortSignal): Promise<Float32Array[]>;
  close(): Promise<void>;
}

/** @internal */
export type Engine = typeof import("onnxruntime-web/wasm");

/** @internal Loads a model on this thread, with the installed engine unless one is `given`. */
export async function loadEncoder(
  { weights, tokenizer }: ModelBytes,
  settings: EncoderSettings,
  given?: Engine,
): Promise<Encoder> {
  const { pooling, maxTokens, wasm } = settings;
  const engine =
    given ??
    (await import("onnxruntime-web/wasm").catch((cause) => {
      throw new VictorError(
        "missing_dependency",
        `onnxEmbedder needs its engine. Install it with "${INSTALL}".`,
        { cause },
      );
    }));
  const { Tokenizer } = await import("@huggingface/tokenizers");
  // More would need workers of their own and, in a page, cross-origin isolation.
  engine.env.wasm.numThreads = 1;
  if (typeof wasm === "string") engine.env.wasm.wasmPaths = { wasm };
  else if (wasm) engine.env.wasm.wasmBinary = wasm;

  const words = await explained(
    "tokenizer.json",
    async () => new Tokenizer(JSON.parse(new TextDecoder().decode(tokenizer)), {}),
  );
  const session = await explained("the model", () => engine.InferenceSession.create(weights));

  /** A text that is too long keeps its start, and the token that ends it. */
  function tokensOf(text: string): number[] {
    const { ids } = words.encode(text.replace(/\s{2,}/g, " ").slice(0, maxTokens * CHARS_A_TOKEN));
    return ids.length > maxTokens ? [...ids.slice(0, maxTokens - 1), ...ids.slice(-1)] : ids;
  }

  return {
    async encode(texts, signal) {
      const vectors: Float32Array[] = [];
      for (const batch of batchesOf(texts.map((text, index) => ({ index, tokens: tokensOf(text) })))) {
        const output = await explained("a text", () =>
          run(
            engine,
            session,
            batch.map(({ tokens }) => tokens),
          ),
        );
        for (const [place, { index }] of batch.entries()) vectors[index] = pool(output, place, pooling);
        // The engine never gives up its thread by itself.
        if (texts.length > batch.length) await sleep(0);
        signal?.throwIfAborted();
      }
      return vectors;
    },
    close: () => session.release(),
  };
}

/** Texts of one length go together, so that no time is spent on padding. */
function* batchesOf<Text extends { tokens: number[] }>(texts: Text[]): Generator<Text[]> {
  let batch: Text[] = [];
  for (const text of texts.sort((a, b) => a.tokens.length - b.tokens.length)) {
    const { length } = text.tokens;
    if (batch.length && (batch[0]?.tokens.length !== length || (batch.length + 1) * length > BATCH_TOKENS)) {
      yield batch;
      batch = [];
    }
    batch.push(text);
  }
  if (batch.length) yield batch;
}

async function run(engine: Engine, session: InferenceSession, rows: number[][]): Promise<Tensor> {
  const ids = BigInt64Array.from(rows.flat(), BigInt);
  const feeds = session.inputNames.map((name) => {
    const values =
      name === "input_ids" ? ids : new BigInt64Array(ids.length).fill(name === "attention_mask" ? 1n : 0n);
    return [name, new engine.Tensor("int64", values, [rows.length, ids.length / rows.length])];
  });
  const wanted =
    session.outputNames.find((name) => name === "sentence_embedding") ?? (session.outputNames[0] as string);
  return (await session.run(Object.fromEntries(feeds), [wanted]))[wanted] as Tensor;
}

/** One text's vector, at length 1. An output with no axis for tokens is pooled already. */
function pool({ data, dims }: Tensor, place: number, pooling: EncoderSettings["pooling"]): Float32Array {
  const width = dims.at(-1) as number;
  const tokens = dims.length > 2 ? (dims[1] as number) : 1;
  const vector = new Float32Array(width);
  for (let token = 0; token < (pooling === "cls" ? 1 : tokens); token++) {
    const start = (place * tokens + token) * width;
    for (let at = 0; at < width; at++) (vector[at] as number) += data[start + at] as number;
  }
  const length = Math.hypot(...vector);
  return vector.map((value) => value / length);
}

async function explained<T>(what: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    const remedy =
      "Check that the model's files are whole, and in a browser that the engine's .wasm file is served.";
    throw new VictorError(
      "engine_failed",
      `The embedder cannot read ${what}: ${messageOf(cause)}. ${remedy}`,
      { cause },
    );
  }
}
