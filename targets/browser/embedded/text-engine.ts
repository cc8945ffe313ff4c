import type { Wllama } from "@wllama/wllama/esm/wllama.js";
import { ggufMetadata } from "hyllama";
import type {
  Completed,
  Completion,
  TextEngine,
} from "../../../src/adapters/providers/engine/engine-model.js";
import type { GrammarState } from "../../../src/adapters/providers/engine/grammar-state.js";
import type { ModelFacts } from "../../../src/adapters/providers/engine/sampling.js";
import {
  METADATA_BYTES,
  SEAM,
  SpecialTokens,
} from "../../../src/adapters/providers/engine/special-tokens.js";
import { readRefusal } from "../../../src/adapters/providers/http/refusal.js";
import { LLAMACPP_SAMPLING, samplingFields } from "../../../src/adapters/providers/sampling.js";
import { messageOf, VictorError } from "../../../src/core/errors.js";

/** JSON repeats its own marks, and a call often copies a text, so no penalty applies under a grammar. */
const NO_PENALTIES = { repeatPenalty: 1, presencePenalty: 0, frequencyPenalty: 0 };

type Metadata = ReturnType<typeof ggufMetadata>["metadata"];

interface Chunk {
  choices: { text: string; finish_reason: string | null }[];
  timings?: { cache_n: number; prompt_n: number; predicted_n: number };
}

/** The reader of metadata gives a text as one character for each byte. */
const decoded = (bytes: string) =>
  new TextDecoder("utf-8", { ignoreBOM: true }).decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));

function factsOf(metadata: Metadata): ModelFacts {
  const settings = ["temp", "top_p", "top_k", "penalty_repeat"];
  return {
    architecture: metadata["general.architecture"],
    sampling: Object.fromEntries(settings.map((name) => [name, metadata[`general.sampling.${name}`]])),
  };
}

/** A loaded wllama as an engine that completes text. `file` is its model's first file. */
export async function textEngine(wllama: Wllama, file: Blob, template?: string): Promise<TextEngine> {
  // wllama does not tell a model's tokens.
  const { metadata } = ggufMetadata(await file.slice(0, METADATA_BYTES).arrayBuffer());
  const tokens: string[] = metadata["tokenizer.ggml.tokens"].map(decoded);
  const special = new SpecialTokens({ tokens, token_type: metadata["tokenizer.ggml.token_type"] }, (id) =>
    wllama.isTokenEOG(id),
  );
  const bosToken = tokens[wllama.getBOS()] ?? "";
  return {
    template: template ?? decoded(metadata["tokenizer.chat_template"] ?? ""),
    bosToken,
    eosToken: tokens[wllama.getEOS()] ?? "",
    special,
    facts: factsOf(metadata),
    complete(completion) {
      const { prompt } = completion;
      // The engine adds this token itself.
      const start = wllama.mustAddBosToken() && prompt.startsWith(bosToken) ? bosToken.length : 0;
      return complete(wllama, special, { ...completion, prompt: prompt.slice(start) });
    },
  };
}

/** The engine takes a grammar only at the start, so a reply that comes to need one goes on in a second request. */
async function complete(wllama: Wllama, special: SpecialTokens, completion: Completion): Promise<Completed> {
  const { prompt, grammar, sampling, maxTokens = Number.POSITIVE_INFINITY, signal } = completion;
  const handOver = new AbortController();
  let finish: Completed["finish"] = "stop";
  let usage = { inputTokens: 0, outputTokens: 0, cachedTokens: 0 };
  let written = "";
  let later: GrammarState | undefined;
  try {
    await wllama.createCompletion({
      prompt,
      grammar,
      stream: true,
      max_tokens: Number.isFinite(maxTokens) ? maxTokens : -1,
      abortSignal: AbortSignal.any([signal, handOver.signal]),
      ...samplingFields("embedded", { ...sampling, ...(grammar && NO_PENALTIES) }, LLAMACPP_SAMPLING),
      ...{ min_p: 0, preserved_tokens: special.marks, timings_per_token: true },
      onData({ choices: [choice], timings }: Chunk) {
        if (timings) {
          const { cache_n: cachedTokens, prompt_n: read, predicted_n: outputTokens } = timings;
          usage = { inputTokens: cachedTokens + read, outputTokens, cachedTokens };
        }
        if (choice?.finish_reason === "length") finish = "length";
        if (!choice?.text) return;
        written += choice.text;
        // The engine takes a prompt only as one text, so the model sees its seams, and may copy them.
        completion.onText(choice.text.replaceAll(SEAM, ""));
        later = grammar ? undefined : completion.laterGrammar?.();
        if (later && usage.outputTokens < maxTokens) handOver.abort();
      },
    });
    return { finish, usage };
  } catch (cause) {
    signal.throwIfAborted();
    if (cause instanceof VictorError) throw cause;
    if (!later || !handOver.signal.aborted) {
      const { code, said, advice } = readRefusal(messageOf(cause), 400, { name: "embedded" });
      throw new VictorError(code, `The embedded model failed: ${said}. ${advice}`.trim(), { cause });
    }
  }
  const rest = await complete(wllama, special, {
    ...completion,
    prompt: prompt + written,
    grammar: later.grammar,
    maxTokens: maxTokens - usage.outputTokens,
  });
  return { ...rest, usage: { ...usage, outputTokens: usage.outputTokens + rest.usage.outputTokens } };
}
