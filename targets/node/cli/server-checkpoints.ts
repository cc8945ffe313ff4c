import { checkpointServers, keeperNameOf } from "../../../src/adapters/providers/local/checkpoint-names.js";
import { eraseCheckpoints } from "../../../src/adapters/providers/local/llamacpp.js";
import type { Store } from "../../../src/core/ports/store.js";
import { hasDue } from "../../../src/core/records/copies.js";
import { variable } from "../variables.js";
import { readProfile } from "./profiles.js";
import { apiKey, type ModelChoice, PROFILE, parseModel } from "./providers.js";
import { note } from "./terminal.js";

/** Has the llama.cpp servers among `used` erase the checkpoints of deleted threads, and says where some remain. */
export async function eraseOnServers(store: Store, used: readonly ModelChoice[]): Promise<void> {
  const servers = new Set(await checkpointServers(store));
  for (const choice of used) {
    // A profile may have been removed since.
    for (const { provider, id = "", baseURL, key } of await modelsOf(choice).catch(() => [])) {
      if (provider !== "llamacpp") continue;
      for (const server of await eraseCheckpoints(store, id, { baseURL, apiKey: key ?? apiKey() }))
        servers.add(server);
    }
  }
  for (const server of servers) {
    if (!(await hasDue(store, keeperNameOf(server)))) continue;
    note(
      `llama.cpp at ${server} could not erase the checkpoints of deleted threads. They are erased when this project next uses it, or you can remove the victor-*.bin files from its --slot-save-path.`,
      "yellow",
    );
  }
}

async function modelsOf(choice: ModelChoice): Promise<(ModelChoice & { key?: string })[]> {
  if (choice.provider !== PROFILE) return [choice];
  return (await readProfile(choice.id ?? "")).model.map(({ model, baseURL, apiKeyVariable }) => ({
    ...parseModel(model),
    baseURL,
    key: apiKeyVariable && variable(apiKeyVariable),
  }));
}
