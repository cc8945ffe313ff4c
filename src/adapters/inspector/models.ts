// The models that a fork may be given.
import { Agent } from "../../core/agent/agent.js";
import { nameOf } from "../../core/agent/attempt.js";
import { invalidArgument } from "../../core/errors.js";
import type { Model } from "../../core/ports/model.js";
import type { Host } from "../http/host.js";

/** Those that the inspector was given, those of the served agents, and the choices of the setting `model`. */
export class Models {
  readonly #known: Map<string, Model>;

  constructor(
    private readonly host: Host,
    given: readonly Model[],
  ) {
    const served = host.catalog.all.flatMap(({ runnable }) =>
      runnable instanceof Agent ? runnable.options.model : [],
    );
    this.#known = new Map([...served, ...given].map((model) => [nameOf(model), model]));
  }

  async names(): Promise<string[]> {
    return [...new Set([...this.#known.keys(), ...((await this.host.settings?.choices())?.model ?? [])])];
  }

  async open(name: string): Promise<Model> {
    const known = this.#known.get(name);
    if (known) return known;
    const [{ settings }, names] = [this.host, await this.names()];
    if (settings && names.includes(name)) return (await settings.agentFor({ model: name })).options.model;
    throw invalidArgument(`The inspector has no model "${name}". It has: ${names.join(", ") || "none"}.`);
  }
}
