// What each server calls the settings of sampling. The temperature has one name everywhere.
import { invalidArgument } from "../../core/errors.js";
import { type Sampling, samplingOf } from "../../core/ports/sampling.js";

export type SamplingNames = Partial<Record<Exclude<keyof Sampling, "temperature">, string>>;

export const TOP_P = { topP: "top_p" };
export const PENALTIES = { presencePenalty: "presence_penalty", frequencyPenalty: "frequency_penalty" };
export const OPENAI_SAMPLING = { topP: "top_p", seed: "seed", ...PENALTIES };
export const LLAMACPP_SAMPLING = { ...OPENAI_SAMPLING, topK: "top_k", repeatPenalty: "repeat_penalty" };
export const VLLM_SAMPLING = { ...LLAMACPP_SAMPLING, repeatPenalty: "repetition_penalty" };
/** Gemini and the AI SDK name them as we do. */
export const CAMEL_SAMPLING = {
  topP: "topP",
  topK: "topK",
  seed: "seed",
  presencePenalty: "presencePenalty",
  frequencyPenalty: "frequencyPenalty",
};

/** A request's sampling, as the fields of a server. It throws for a setting that the server lacks. */
export function samplingFields(
  provider: string,
  request: Sampling,
  names: SamplingNames,
): Record<string, number> {
  const fields = Object.entries(samplingOf(request)).map(([setting, value]) => {
    const name = setting === "temperature" ? setting : names[setting as keyof SamplingNames];
    if (name) return [name, value];
    throw invalidArgument(
      `The provider ${provider} has no ${setting}. Leave it out, or give the server's own field in providerOptions.`,
    );
  });
  return Object.fromEntries(fields);
}
