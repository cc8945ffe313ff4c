import { invalidArgument } from "../../core/errors.js";
import { checkOptions } from "../../core/options.js";
import type { Model } from "../../core/ports/model.js";
import type { Inspector } from "../http/options.js";
import { GUARDED_PATHS, mountInspector } from "./mount.js";

export type { Inspector };

/** The options of `inspector()`. */
export interface InspectorOptions {
  /** The models that a fork may try, besides those of the served agents. */
  models?: readonly Model[];
}

/**
 * Makes the inspector, for the option `inspect` of `createApp()`. The app then has a page at `/inspect`, which shows
 * its threads, runs and figures. Only staff may use it.
 *
 * @example
 * ```ts
 * import { Agent } from "victor-edge";
 * import { inspector } from "victor-edge/inspector";
 * import { ollama } from "victor-edge/providers";
 * import { createApp } from "victor-edge/server";
 *
 * export default createApp({ agent: new Agent({ model: ollama("qwen3:4b") }), inspect: inspector() });
 * ```
 */
export function inspector(options: InspectorOptions = {}): Inspector {
  checkOptions("inspector()", options, ["models"]);
  const { models = [] } = options;
  if (!Array.isArray(models) || !models.every((model) => model?.generate))
    throw invalidArgument('"models" is a list of models, such as [ollama("qwen3:4b")].');
  const advice = "Give it to createApp(), as its `agent` or among its `agents`, `workflows` or `teams`.";
  return { paths: GUARDED_PATHS, mount: (app, host) => void mountInspector(app, host, { models, advice }) };
}
