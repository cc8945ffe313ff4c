import { onAbort } from "../../../src/core/async.js";
import { VictorError } from "../../../src/core/errors.js";
import type { Encoder, Job } from "../../../src/embeddings/onnx/encoder.js";
import type { EngineSettings, OnnxEngine } from "../../../src/embeddings/onnx/engine.js";
import type { ModelBytes } from "../../../src/embeddings/onnx/source.js";
import { type Failure, fromFailure } from "../store/protocol.js";

/** Each but `abort` gets one answer, and the next is sent only after that. */
export type EncoderRequest =
  | { type: "load"; bytes: ModelBytes; settings: EngineSettings }
  | { type: "encode"; job: Job }
  | { type: "abort" };

export interface EncoderAnswer {
  runsOn?: OnnxEngine;
  results?: Float32Array[];
  failure?: Failure;
}

/** Loads a model in the worker, which must run `embed-worker.js`. */
export async function encoderIn(
  worker: Worker,
  bytes: ModelBytes,
  settings: EngineSettings,
): Promise<Encoder> {
  const ask = (request: EncoderRequest) =>
    new Promise<EncoderAnswer>((resolve, reject) => {
      worker.onmessage = ({ data }: MessageEvent<EncoderAnswer>) =>
        data.failure ? reject(fromFailure(data.failure)) : resolve(data);
      worker.onerror = ({ message = "its script did not load" }) => {
        const advice =
          "Bundle victor-edge/embeddings/worker as embed-worker.js beside your script, or set workerURL.";
        reject(new VictorError("engine_failed", `The model's worker failed: ${message}. ${advice}`));
      };
      worker.postMessage(request);
    });

  const { runsOn } = await ask({ type: "load", bytes, settings }).catch((error) => {
    worker.terminate();
    throw error;
  });
  return {
    runsOn: runsOn as OnnxEngine,
    encode(job, signal) {
      const answer = ask({ type: "encode", job }).then(({ results = [] }) => results);
      return answer
        .finally(onAbort(signal, () => worker.postMessage({ type: "abort" } satisfies EncoderRequest)))
        .catch((error) => {
          throw signal?.aborted ? signal.reason : error;
        });
    },
    close: async () => worker.terminate(),
  };
}
