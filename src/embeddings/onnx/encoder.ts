import type { InferenceSession, Tensor } from "onnxruntime-web/wasm";
import { sleep } from "../../core/async.js";
import { messageOf, VictorError } from "../../core/errors.js";
import { stopwatch } from "../../core/time.js";
import type { ModelBytes } from "./source.js";

const INSTALL = "npm install onnxruntime-web@1.31.1";
/** The engine never gives up its thread by itself, so after this long timers and an abort get their turn. */
const BUSY_MS = 200;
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
    // One text a run. On this engine a batch is no faster, even with no padding, and a quantised model
    // scales each batch as a whole, so that a text's vector would depend on its neighbours.
    async encode(texts, signal) {
      const vectors: Float32Array[] = [];
      let busyFor = stopwatch();
      for (const text of texts) {
        signal?.throwIfAborted();
        vectors.push(pool(await explained("a text", () => run(engine, session, tokensOf(text))), pooling));
        if (busyFor() < BUSY_MS) continue;
        await sleep(0);
        busyFor = stopwatch();
      }
      return vectors;
    },
    close: () => session.release(),
  };
}

async function run(engine: Engine, session: InferenceSession, tokens: number[]): Promise<Tensor> {
  const feeds = session.inputNames.map((name) => {
    const values =
      name === "input_ids"
        ? BigInt64Array.from(tokens, BigInt)
        : new BigInt64Array(tokens.length).fill(name === "attention_mask" ? 1n : 0n);
    return [name, new engine.Tensor("int64", values, [1, tokens.length])];
  });
  const wanted =
    session.outputNames.find((name) => name === "sentence_embedding") ?? (session.outputNames[0] as string);
  return (await session.run(Object.fromEntries(feeds), [wanted]))[wanted] as Tensor;
}

/** The text's vector, at length 1, from one for each token or one that is pooled already. */
function pool({ data, dims }: Tensor, pooling: EncoderSettings["pooling"]): Float32Array {
  const width = dims.at(-1) as number;
  const vector = new Float32Array(width);
  for (let start = 0; start < (pooling === "cls" ? width : data.length); start += width) {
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
