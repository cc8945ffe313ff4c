import { chatFormat } from "../../../src/adapters/providers/format/chat-format.js";
import { hasThread, noteCheckpoint } from "../../../src/adapters/providers/local/checkpoint-notes.js";
import { constrainedCalls } from "../../../src/adapters/providers/local/constrained-calls.js";
import type { CallSyntax } from "../../../src/adapters/providers/text/markup.js";
import { hasTag, triggerOf } from "../../../src/adapters/providers/text/patterns.js";
import { VictorError } from "../../../src/core/errors.js";
import type { Model, ModelCall, ToolSpec } from "../../../src/core/ports/model.js";
import type { Keeper } from "../../../src/core/records/copies.js";
import { callGrammar } from "./call-grammar.js";
import { digest } from "./checkpoint-files.js";
import { outputGrammar } from "./grammar.js";
import { GrammarState } from "./grammar-state.js";
import type { Conversation, Runtime } from "./runtime.js";
import { samplingFor } from "./sampling.js";
import type { Tokenizer } from "./tokenizer.js";

/** A call that has not fitted the grammar by this length is in some other form. */
const MAX_OPENING = 100;

export interface ChatOptions {
  /** A Jinja chat template to use in place of the file's own. */
  template?: string;
}

/** The one path of every model: render its template, complete the text, and read the reply. */
export function chatModel(runtime: Runtime, id: string, options: ChatOptions, keeper: Keeper): Model {
  const { fileInfo, tokens } = runtime.model;
  const source = options.template ?? fileInfo.metadata.tokenizer.chat_template;
  if (!source) {
    throw new VictorError(
      "template_failed",
      `${id} has no chat template. Use a chat or instruct model, or give one as \`template\`.`,
    );
  }
  const format = chatFormat(source, {
    bosToken: tokens.bosString ?? "",
    eosToken: tokens.eosString ?? "",
    protect: (data) => runtime.tokenizer.protect(data),
  });

  const syntax = format.callSyntax && asGenerated(format.callSyntax, runtime.tokenizer);

  const model: Model = {
    provider: "embedded",
    id,
    async generate(request, call) {
      const { signal, onDelta } = call;
      const { output, tools, maxOutputTokens: maxTokens } = request;
      const prompt = format.render({ ...request, date: await startOf(call) });
      const reader = format.reader(request, { prompt, onDelta });
      const result = await runtime.complete({
        prompt,
        conversation: conversationOf(call, keeper),
        grammar: output && outputGrammar(output),
        laterGrammar: () =>
          syntax && reader.heldText ? callFrom(reader.heldText, syntax, tools) : undefined,
        sampling: samplingFor(request, fileInfo.metadata.general),
        maxTokens,
        signal,
        onText: (text) => reader.push(text),
      });
      return { ...result, parts: reader.end() };
    },
  };
  return constrainedCalls(model);
}

/** The engine ends a reply at the token that says so, and never gives its text. */
function asGenerated(syntax: CallSyntax, tokenizer: Tokenizer): CallSyntax {
  const { next, close } = syntax;
  return {
    ...syntax,
    next: next && tokenizer.beforeEnd(next) === next ? next : undefined,
    close: tokenizer.beforeEnd(close).trimEnd(),
  };
}

/** A grammar begins once a call has gone on past its tag. A tag alone may be spoken of, and bare JSON may be data. */
function callFrom(text: string, syntax: CallSyntax, tools: readonly ToolSpec[]): GrammarState | undefined {
  const tag = triggerOf(text);
  if (!tools.length || !hasTag(tag) || !text.slice(tag.length).trim() || text.length > MAX_OPENING)
    return undefined;
  return GrammarState.of(callGrammar(syntax, tools)).after(text);
}

/** A template that names today's date is given the thread's first day, so that its prompt only grows. */
async function startOf({ store, thread }: ModelCall): Promise<Date> {
  const [first] = store && thread !== undefined ? await store.read(thread, { to: 1 }) : [];
  return new Date(first?.at ?? Date.now());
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
