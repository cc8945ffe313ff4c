import { VictorError } from "../../../core/errors.js";
import type { Model, ModelCall, ModelReply, ToolSpec } from "../../../core/ports/model.js";
import { chatFormat } from "../format/chat-format.js";
import { constrainedCalls } from "../local/constrained-calls.js";
import type { CallSyntax } from "../text/markup.js";
import { hasTag, triggerOf } from "../text/patterns.js";
import { callGrammar } from "./call-grammar.js";
import { outputGrammar } from "./grammar.js";
import { GrammarState } from "./grammar-state.js";
import { type FullSampling, type ModelFacts, samplingFor } from "./sampling.js";
import type { SpecialTokens } from "./special-tokens.js";

/** A call that has not fitted the grammar by this length is in some other form. */
const MAX_OPENING = 100;

export interface Completion {
  prompt: string;
  /** For the whole reply, in GBNF. */
  grammar?: string;
  /** Is asked after each token, until it gives a grammar for the rest of the reply. */
  laterGrammar?(): GrammarState | undefined;
  sampling: FullSampling;
  maxTokens?: number;
  signal: AbortSignal;
  onText(text: string): void;
}

export type Completed = Pick<ModelReply, "finish" | "usage">;

/** llama.cpp with one model loaded, in this process or this page. */
export interface TextEngine {
  template: string | undefined;
  bosToken: string;
  eosToken: string;
  special: SpecialTokens;
  facts: ModelFacts;
  complete(completion: Completion, call: ModelCall): Promise<Completed>;
}

/** The one path of every embedded model: render its template, complete the text, and read the reply. */
export function engineModel(id: string, engine: TextEngine): Model {
  const { template, bosToken, eosToken, special } = engine;
  if (!template) {
    throw new VictorError(
      "template_failed",
      `${id} has no chat template. Use a chat or instruct model, or give one as \`template\`.`,
    );
  }
  const format = chatFormat(template, { bosToken, eosToken, protect: (data) => special.protect(data) });
  const syntax = format.callSyntax && asGenerated(format.callSyntax, special);

  return constrainedCalls({
    provider: "embedded",
    id,
    async generate(request, call) {
      const { signal, onDelta } = call;
      const { output, tools, maxOutputTokens: maxTokens } = request;
      const prompt = format.render({ ...request, date: await startOf(call) });
      const reader = format.reader(request, { prompt, onDelta });
      const completion: Completion = {
        prompt,
        grammar: output && outputGrammar(output),
        laterGrammar: () =>
          syntax && reader.heldText ? callFrom(reader.heldText, syntax, tools) : undefined,
        sampling: samplingFor(request, engine.facts),
        maxTokens,
        signal,
        onText: (text) => reader.push(text),
      };
      return { ...(await engine.complete(completion, call)), parts: reader.end() };
    },
  });
}

/** The engine ends a reply at the token that says so, and never gives its text. */
function asGenerated(syntax: CallSyntax, special: SpecialTokens): CallSyntax {
  const { next, close } = syntax;
  return {
    ...syntax,
    next: next && special.beforeEnd(next) === next ? next : undefined,
    close: special.beforeEnd(close).trimEnd(),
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
