import { totalmem } from "node:os";
import { VictorError } from "../../../src/core/errors.js";
import { listEmbeddedModels } from "./list.js";
import type { PullOptions } from "./progress.js";
import { type LocalModel, pullModel } from "./pull.js";

const PREFERRED = "qwen3-4b";
const SMALLER = "smollm2-1.7b";
const MEMORY_FOR_PREFERRED = 8e9;

/** The best model that is downloaded already, or else the best that this machine can get and run. */
export async function pullDefaultModel(options: PullOptions): Promise<LocalModel> {
  const ready = (await listEmbeddedModels()).find((model) => model.downloaded);
  if (ready) return { name: ready.name, path: ready.path };

  if (Math.min(totalmem(), process.constrainedMemory() || totalmem()) < MEMORY_FOR_PREFERRED) {
    options.onNotice?.(`This machine has under 8 GB of memory, so the model is ${SMALLER}.`);
    return pullModel(SMALLER, options);
  }
  try {
    return await pullModel(PREFERRED, options);
  } catch (error) {
    if (!(error instanceof VictorError && error.code === "download_refused")) throw error;
    options.onNotice?.(`The hub refused ${PREFERRED}, so the model is ${SMALLER}.`);
    return pullModel(SMALLER, options);
  }
}
