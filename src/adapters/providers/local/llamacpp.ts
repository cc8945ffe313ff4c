import * as v from "valibot";
import { checkCounts, messageOf } from "../../../core/errors.js";
import { getOrCreate } from "../../../core/get-or-create.js";
import { checkOptions } from "../../../core/options.js";
import type { Model } from "../../../core/ports/model.js";
import type { Store } from "../../../core/ports/store.js";
import { chatModel } from "../chat/chat-model.js";
import { formatIfReadable } from "../format/chat-format.js";
import type { ConnectionOptions } from "../options.js";
import { LLAMACPP_SAMPLING } from "../sampling.js";
import { GRAMMAR } from "./adapt-schema.js";
import { CheckpointNames } from "./checkpoint-names.js";
import { type LocalOptions, localModel, localOptionNames } from "./local-model.js";
import { ModelList, thinkingByTemplate } from "./openai-style.js";
import {
  type Ask,
  asker,
  type LocalServer,
  type ModelInfo,
  notThisServer,
  rootsOf,
  urlAt,
} from "./server.js";
import { Slots } from "./slots.js";

/** The options of `llamacpp()`: those of every local server, and how many prompt caches it saves. */
export interface LlamaCppOptions extends LocalOptions {
  /** How many threads' KV caches a server with `--slot-save-path` keeps on disk. The default is 4. */
  checkpoints?: number;
}

const Props = v.pipe(
  v.object({
    default_generation_settings: v.optional(v.object({ n_ctx: v.optional(v.number()) })),
    chat_template_caps: v.optional(v.object({ supports_tools: v.optional(v.boolean()) })),
    chat_template: v.optional(v.string()),
    total_slots: v.optional(v.number()),
  }),
  v.check((props) => !!(props.default_generation_settings ?? props.chat_template_caps)),
);

export const llamacppServer: LocalServer = {
  name: "llamacpp",
  ports: [8080, 9931],
  whenDown:
    "Check that llama.cpp is running: `llama-server -m model.gguf`. For a browser, any proxy before it must allow CORS.",
  fields: thinkingByTemplate,
  sampling: LLAMACPP_SAMPLING,
  dialect: GRAMMAR,
  probe,
  connect,
  async listModels(ask) {
    const { data } = await ask("/v1/models", ModelList);
    if (data.some((model) => model.owned_by !== "llamacpp")) throw notThisServer("llama.cpp");
    return Promise.all(
      data.map(async ({ id, status }) => {
        // A router would load the model to describe it.
        const loaded = !status || status.value === "loaded";
        const { template: _, ...info } = (loaded && (await probe(ask, id).catch(() => undefined))) || { id };
        return { loaded, ...info };
      }),
    );
  },
};

/** The server drops tools without a word if the template has none, so it has to be asked. */
async function probe(ask: Ask, id: string): Promise<ModelInfo> {
  const props = await ask(`/props?model=${encodeURIComponent(id)}`, Props);
  return {
    id,
    contextWindow: props.default_generation_settings?.n_ctx || undefined,
    supportsTools: props.chat_template_caps?.supports_tools ?? props.chat_template?.includes("tools"),
    template: props.chat_template || undefined,
    slots: props.total_slots,
    savesCache: props.total_slots ? await savesCache(naming(id, ask)) : undefined,
  };
}

/** Only a server with `--slot-save-path` gets as far as refusing an action that does not exist. */
function savesCache(ask: Ask): Promise<boolean> {
  return ask("/slots/0?action=none", v.unknown(), {}).then(
    () => true,
    (error) => /invalid action/i.test(messageOf(error)),
  );
}

/** A router needs to be told which model's slots are meant. */
function naming(model: string, ask: Ask): Ask {
  return (path, schema, body, timeoutMs) =>
    body
      ? ask(path, schema, { ...body, model }, timeoutMs)
      : ask(`${path}?model=${encodeURIComponent(model)}`, schema);
}

function connect({ id, slots: slotCount, savesCache, template }: ModelInfo, options: LlamaCppOptions): Model {
  const { baseURL: root = "", checkpoints = 4, providerOptions } = options;
  const markup = formatIfReadable(template)?.markup;
  const bySlot = new Map<number | undefined, Model>();
  const inSlot = (slot?: number) =>
    getOrCreate(bySlot, slot, () =>
      chatModel(llamacppServer, id, {
        ...options,
        markup,
        baseURL: urlAt(root, "/v1").href,
        providerOptions: { id_slot: slot, ...providerOptions },
      }),
    );
  if (!slotCount || (slotCount === 1 && !savesCache)) return inSlot();

  const slots = slotsOf(id, root, options, savesCache ? new CheckpointNames(root, checkpoints) : undefined);
  return {
    ...inSlot(),
    generate: (request, call) => slots.use(call, (slot) => inSlot(slot).generate(request, call)),
    close: () => slots.flush(),
  };
}

function slotsOf(id: string, root: string, options: ConnectionOptions, names?: CheckpointNames): Slots {
  return new Slots((signal) => naming(id, asker(llamacppServer, root, options, signal)), names);
}

/**
 * Has a server erase the checkpoints of deleted threads now, for a process that does not use the model.
 * Returns the addresses at which it looked, where what could not be erased stays due.
 */
export async function eraseCheckpoints(
  store: Store,
  id: string,
  options: ConnectionOptions,
): Promise<string[]> {
  const roots = rootsOf(llamacppServer, options.baseURL);
  const names = roots.map((root) => new CheckpointNames(root, 0));
  const answers = (root: string) =>
    probe(asker(llamacppServer, root, options, undefined), id).then(
      () => true,
      () => false,
    );
  const at = roots.length > 1 ? Math.max((await Promise.all(roots.map(answers))).indexOf(true), 0) : 0;
  await slotsOf(id, roots[at] as string, options, names[at])
    .eraseDue(store)
    .catch(() => {});
  return names.map(({ server }) => server);
}

/** A model on llama.cpp's `llama-server`. A server with one model takes any `modelId`. */
export function llamacpp(modelId: string, options: LlamaCppOptions = {}): Model {
  checkOptions("llamacpp()", options, [...localOptionNames(), "checkpoints"]);
  checkCounts(0, { checkpoints: options.checkpoints });
  return localModel(llamacppServer, modelId, options);
}
