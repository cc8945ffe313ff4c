import type { AgentOptions } from "../../../src/core/agent/agent.js";
import { budget } from "../../../src/core/budget/budget.js";
import { VictorError } from "../../../src/core/errors.js";
import type { Model } from "../../../src/core/ports/model.js";
import type { Sampling } from "../../../src/core/ports/sampling.js";
import { fallback } from "../../../src/core/routing/fallback.js";
import { route } from "../../../src/core/routing/route.js";
import { variable } from "../variables.js";
import { type Profile, readProfile } from "./profiles.js";
import { type ModelChoice, openModel, PROFILE, parseModel } from "./providers.js";

/** A model, with the settings of the profile that it came from. */
export type Opened = Pick<AgentOptions, "model" | "thinking" | "maxOutputTokens" | "use"> & Sampling;

export async function openChoice(choice: ModelChoice): Promise<Opened> {
  if (choice.provider !== PROFILE) return { model: await openModel(choice) };
  const { model: entries, route: profile, budget: limits, ...sampling } = await readProfile(choice.id ?? "");
  const models: Model[] = [];
  for (const entry of entries) models.push(await openEntry(entry));
  const model = profile
    ? route(models, { profile })
    : models.length > 1
      ? fallback(models)
      : (models[0] as Model);
  return {
    ...sampling,
    model,
    use: limits && [
      budget({ ...limits, name: "profile", ...(limits.per && { key: choice.id?.toLowerCase() }) }),
    ],
  };
}

function openEntry({ model, baseURL, apiKeyVariable, ...options }: Profile["model"][number]): Promise<Model> {
  const apiKey = apiKeyVariable && variable(apiKeyVariable);
  if (apiKeyVariable && !apiKey)
    throw new VictorError("missing_key", `${model} needs a key. Set ${apiKeyVariable}.`);
  return openModel({ ...parseModel(model), baseURL }, { ...options, apiKey });
}
