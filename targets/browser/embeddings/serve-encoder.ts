import { type Encoder, loadEncoder } from "../../../src/embeddings/onnx/encoder.js";
import type { Engine, EngineSettings, Runtime } from "../../../src/embeddings/onnx/engine.js";
import { toFailure } from "../store/protocol.js";
import { PROBE, usableThreads } from "./threads.js";
import type { EncoderAnswer, EncoderRequest } from "./worker-encoder.js";

/** @internal Makes this Web Worker answer the requests of `encoderIn`. */
export function serveEncoder(
  importRuntime: () => Promise<Runtime>,
  chooseEngine: (runtime: Runtime, settings: EngineSettings, weights: Uint8Array) => Promise<Engine>,
): void {
  if (self.name === PROBE) {
    self.postMessage("started");
    self.close();
    return;
  }
  // The engine starts each of its threads from the script that it was bundled into, which is this one.
  // It takes such a worker over when it is imported.
  if (self.name.startsWith("em-pthread")) {
    void importRuntime();
    return;
  }

  let encoder: Encoder | undefined;
  let current = new AbortController();

  async function answer(request: Exclude<EncoderRequest, { type: "abort" }>): Promise<EncoderAnswer> {
    current = new AbortController();
    if (request.type === "encode") return { results: await encoder?.encode(request.job, current.signal) };
    const { bytes } = request;
    const settings = { ...request.settings, threads: await usableThreads(request.settings.threads) };
    encoder = await loadEncoder(bytes, await chooseEngine(await importRuntime(), settings, bytes.weights));
    return { runsOn: encoder.runsOn };
  }

  self.onmessage = async ({ data }: MessageEvent<EncoderRequest>) => {
    if (data.type === "abort") current.abort();
    else self.postMessage(await answer(data).catch((error) => ({ failure: toFailure(error) })));
  };
}
