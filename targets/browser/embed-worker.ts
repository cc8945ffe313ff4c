// The entry point of the Web Worker in which `onnxEmbedder` tokenises and runs its model.
import { type Encoder, loadEncoder } from "../../src/embeddings/onnx/encoder.js";
import type { EncoderAnswer, EncoderRequest } from "./embeddings/worker-encoder.js";
import { toFailure } from "./store/protocol.js";

let encoder: Encoder | undefined;
let current = new AbortController();

async function answer(request: Exclude<EncoderRequest, { type: "abort" }>): Promise<EncoderAnswer> {
  current = new AbortController();
  if (request.type === "encode") return { vectors: await encoder?.encode(request.texts, current.signal) };
  encoder = await loadEncoder(request.bytes, request.settings);
  return {};
}

self.onmessage = async ({ data }: MessageEvent<EncoderRequest>) => {
  if (data.type === "abort") current.abort();
  else self.postMessage(await answer(data).catch((error) => ({ failure: toFailure(error) })));
};
