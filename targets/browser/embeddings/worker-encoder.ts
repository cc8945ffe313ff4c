import { onAbort } from "../../../src/core/async.js";
import { VictorError } from "../../../src/core/errors.js";
import type { Encoder, EncoderSettings } from "../../../src/embeddings/onnx/encoder.js";
import type { ModelBytes } from "../../../src/embeddings/onnx/source.js";
import { type Failure, fromFailure } from "../store/protocol.js";

/** Each but `abort` gets one answer, and the next is sent only after that. */
export type EncoderRequest =
  | { type: "load"; bytes: ModelBytes; settings: EncoderSettings }
  | { type: "encode"; texts: readonly string[] }
  | { type: "abort" };

export interface EncoderAnswer {
  vectors?: Float32Array[];
  failure?: Failure;
}

/** Loads a model in the worker, which must run `embed-worker.js`. */
export async function encoderIn(
  worker: Worker,
  bytes: ModelBytes,
  settings: EncoderSettings,
): Promise<Encoder> {
  const ask = (request: EncoderRequest) =>
    new Promise<Float32Array[]>((resolve, reject) => {
      worker.onmessage = ({ data }: MessageEvent<EncoderAnswer>) =>
        data.failure ? reject(fromFailure(data.failure)) : resolve(data.vectors ?? []);
      worker.onerror = ({ message = "its script did not load" }) => {
        const advice =
          "Bundle victor-edge/embeddings/worker as embed-worker.js beside your script, or set workerURL.";
        reject(new VictorError("engine_failed", `The embedder's worker failed: ${message}. ${advice}`));
      };
      worker.postMessage(request);
    });

  try {
    await ask({ type: "load", bytes, settings });
  } catch (error) {
    worker.terminate();
    throw error;
  }
  return {
    encode(texts, signal) {
      const answer = ask({ type: "encode", texts });
      return answer
        .finally(onAbort(signal, () => worker.postMessage({ type: "abort" } satisfies EncoderRequest)))
        .catch((error) => {
          throw signal?.aborted ? signal.reason : error;
        });
    },
    close: async () => worker.terminate(),
  };
}
