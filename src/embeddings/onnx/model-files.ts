import { VictorError } from "../../core/errors.js";
import { KNOWN_REPOSITORIES, USUAL_WEIGHTS } from "./known-models.js";
import { type ModelBytes, nameOf, type Place, type Progress } from "./source.js";

/** How a runtime gets a model's files. */
export interface ModelFiles {
  read(place: Place, path: string, signal?: AbortSignal, onProgress?: Progress): Promise<Uint8Array>;
  /** Whether an earlier download of the file is kept. */
  isKept(place: Place, path: string): Promise<boolean>;
}

/** Reads the tokenizer, and `file` or else the first of the usual files that the model has. */
export async function readModel(
  files: ModelFiles,
  place: Place,
  { file, signal, onProgress }: { file?: string; signal?: AbortSignal; onProgress?: Progress },
): Promise<ModelBytes> {
  const tokenizer = await files.read(place, "tokenizer.json", signal);
  const withWeights = async (path: string) => ({
    tokenizer,
    weights: await files.read(place, path, signal, onProgress),
  });
  const named = file ?? (place.kind === "hub" ? KNOWN_REPOSITORIES[place.repository]?.file : undefined);
  if (named) return withWeights(named);

  // Asking for a file that the model lacks would need the network each time.
  for (const path of USUAL_WEIGHTS) if (await files.isKept(place, path)) return withWeights(path);
  let cause: unknown;
  for (const path of USUAL_WEIGHTS) {
    try {
      return await withWeights(path);
    } catch (error) {
      if (!isAbsence(error)) throw error;
      cause ??= error;
    }
  }
  throw new VictorError(
    "model_not_found",
    `${nameOf(place)} has none of ${USUAL_WEIGHTS.join(", ")}. Name its ONNX file with the option \`file\`, or use an ONNX export of the model, such as those of Xenova and onnx-community on the hub.`,
    { cause },
  );
}

/** The hub gave us the tokenizer, so it refuses another file only because there is none. */
const isAbsence = (error: unknown) =>
  error instanceof VictorError && ["model_not_found", "download_refused"].includes(error.code);
