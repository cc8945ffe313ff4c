import { type Sampling, samplingOf } from "../../../core/ports/sampling.js";

/** What a GGUF file says of its model. */
export interface ModelFacts {
  architecture: string;
  sampling?: { temp?: number; top_p?: number; top_k?: number; penalty_repeat?: number };
}

export type FullSampling = Required<Omit<Sampling, "seed">> & Pick<Sampling, "seed">;

const DEFAULTS = {
  temperature: 0,
  topP: 0.95,
  topK: 40,
  repeatPenalty: 1,
  presencePenalty: 0,
  frequencyPenalty: 0,
};

/** What a model's card asks for, by architecture. Qwen3 repeats itself when it always takes the likeliest token. */
const CARDS: Record<string, Sampling> = {
  qwen3: { temperature: 0.7, topP: 0.8, topK: 20, presencePenalty: 1.5 },
  smollm3: { temperature: 0.6, topP: 0.95 },
};

/** Each setting comes from the request, or else the model's file, or else its card. */
export function samplingFor(
  request: Sampling,
  { architecture, sampling: file = {} }: ModelFacts,
): FullSampling {
  const own = {
    temperature: file.temp,
    topP: file.top_p,
    topK: file.top_k,
    repeatPenalty: file.penalty_repeat,
  };
  return {
    ...DEFAULTS,
    ...(Object.hasOwn(CARDS, architecture) && CARDS[architecture]),
    ...samplingOf(own),
    ...samplingOf(request),
  };
}
