import { randomInt } from "node:crypto";
import type { FullSampling } from "../../../src/adapters/providers/engine/sampling.js";
import type { EngineSampling } from "./engine-types.js";

/** Penalties count this many of the reply's latest tokens, as llama.cpp's do. */
const PENALISED_TOKENS = 64;

/** `written` gives the tokens that penalties count. */
export function engineSampling(sampling: FullSampling, written: () => number[]): EngineSampling {
  const { temperature, topP, topK, seed = randomInt(2 ** 31), presencePenalty, frequencyPenalty } = sampling;
  return {
    temperature,
    topP,
    topK,
    seed: seed % 2 ** 31,
    repeatPenalty: {
      punishTokens: () => written().slice(-PENALISED_TOKENS),
      maxPunishTokens: PENALISED_TOKENS,
      penalty: sampling.repeatPenalty,
      presencePenalty,
      frequencyPenalty,
    },
  };
}
