import { createReadStream } from "node:fs";
import { totalmem } from "node:os";
import { buffer } from "node:stream/consumers";
import { METADATA_BYTES } from "../../../src/adapters/providers/engine/special-tokens.js";
import { VictorError } from "../../../src/core/errors.js";
import { listEmbeddedModels } from "./list.js";
import { isOfOtherApp } from "./other-apps.js";
import type { PullOptions } from "./progress.js";
import { type LocalModel, pullModel } from "./pull.js";

const PREFERRED = "qwen3-4b";
const IF_REFUSED = "smollm3-3b";
const SMALLER = "smollm2-1.7b";
const MEMORY_FOR_PREFERRED = 8e9;

/** Ollama keeps the template of some models apart from their file, in a form that only it reads. */
async function hasChatTemplate(path: string): Promise<boolean> {
  return (await buffer(createReadStream(path, { end: METADATA_BYTES }))).includes("tokenizer.chat_template");
}

/** The best model that is downloaded already, or else the best that this machine can get and run. */
export async function pullDefaultModel(options: PullOptions): Promise<LocalModel> {
  const memory = Math.min(totalmem(), process.constrainedMemory() || totalmem());
  for (const { name, path, size, downloaded, description } of await listEmbeddedModels()) {
    if (downloaded && !isOfOtherApp(name)) return { name, path };
    if (!downloaded || size > memory / 2 || !(await hasChatTemplate(path))) continue;
    options.onNotice?.(`The model is ${name}. ${description}.`);
    return { name, path };
  }

  if (memory < MEMORY_FOR_PREFERRED) {
    options.onNotice?.(`This machine has under 8 GB of memory, so the model is ${SMALLER}.`);
    return pullModel(SMALLER, options);
  }
  try {
    return await pullModel(PREFERRED, options);
  } catch (error) {
    if (!(error instanceof VictorError && error.code === "download_refused")) throw error;
    options.onNotice?.(`The hub refused ${PREFERRED}, so the model is ${IF_REFUSED}.`);
    return pullModel(IF_REFUSED, options);
  }
}
