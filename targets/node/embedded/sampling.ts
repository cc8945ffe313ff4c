import { randomInt } from "node:crypto";
import { type Sampling, samplingOf } from "../../../src/core/ports/sampling.js";
import type { EngineSampling, LlamaModel } from "./engine-types.js";

/** Penalties count this many of the reply's latest tokens, as llama.cpp's do. */
const PENALISED_TOKENS = 64;

/** What a model's card asks for, by architecture. Qwen3 repeats itself when it always takes the likeliest token. */
const CARDS: Record<string, Sampling> = {
  qwen3: { temperature: 0.7, topP: 0.8, topK: 20, presencePenalty: 1.5 },
  smollm3: { temperature: 0.6, topP: 0.95 },
};

type General = LlamaModel["fileInfo"]["metadata"]["general"];

/** Each setting comes from the request, or else the model's file, or else its card. */
export function samplingFor(request: Sampling, { architecture, sampling: file = {} }: General): Sampling {
  const own = {
    temperature: file.temp,
    topP: file.top_p,
    topK: file.top_k,
    repeatPenalty: file.penalty_repeat,
  };
  return {
    ...(Object.hasOwn(CARDS, architecture) && CARDS[architecture]),
    ...samplingOf(own),
    ...samplingOf(request),
  };
}

/** `written` gives the tokens that penalties count. */
export function engineSampling(sampling: Sampling, written: () => number[]): EngineSampling {
  const { temperature = 0, topP = 0.95, topK = 40, seed = randomInt(2 ** 31) } = sampling;
  const { repeatPenalty: penalty = 1, presencePenalty = 0, frequencyPenalty = 0 } = sampling;
  const punishTokens = () => written().slice(-PENALISED_TOKENS);
  return {
    temperature,
    topP,
    topK,
    seed: seed % 2 ** 31,
    repeatPenalty: {
      punishTokens,
      maxPunishTokens: PENALISED_TOKENS,
      penalty,
      presencePenalty,
      frequencyPenalty,
    },
  };
}
