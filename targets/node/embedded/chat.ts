import { engineModel } from "../../../src/adapters/providers/engine/engine-model.js";
import { hasThread, noteCheckpoint } from "../../../src/adapters/providers/local/checkpoint-notes.js";
import type { Model, ModelCall } from "../../../src/core/ports/model.js";
import type { Keeper } from "../../../src/core/records/copies.js";
import { digest } from "./checkpoint-files.js";
import type { Conversation, Runtime } from "./runtime.js";

export interface ChatOptions {
  /** A Jinja chat template to use in place of the file's own. */
  template?: string;
}

export function chatModel(runtime: Runtime, id: string, options: ChatOptions, keeper: Keeper): Model {
  const { fileInfo, tokens } = runtime.model;
  return engineModel(id, {
    template: options.template ?? fileInfo.metadata.tokenizer.chat_template,
    bosToken: tokens.bosString ?? "",
    eosToken: tokens.eosString ?? "",
    special: runtime.tokenizer.special,
    facts: fileInfo.metadata.general,
    complete: (completion, call) => runtime.complete(completion, conversationOf(call, keeper)),
  });
}

function conversationOf({ conversation, store, thread }: ModelCall, keeper: Keeper): Conversation {
  const id = digest(conversation);
  if (!store || thread === undefined) return { id, note: async () => true, isDeleted: async () => false };
  return {
    id,
    note: () => noteCheckpoint(store, thread, keeper, id).catch(() => false),
    // A store that was closed before its model cannot say, and the note was made while it could.
    isDeleted: async () => !(await hasThread(store, thread).catch(() => true)),
  };
}
