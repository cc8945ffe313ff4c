import type { Model, Thinking } from "../ports/model.js";
import type { Store } from "../ports/store.js";
import { Agent, type AgentOptions } from "./agent.js";
import type { Middleware } from "./middleware.js";
import type { SystemPrompt } from "./settings.js";
import type { Tool } from "./tool.js";

/**
 * Builds an `Agent` by chained calls, in place of one options object. Each method sets the option of its name
 * in `AgentOptions` and returns a new builder, so one builder can be the base of several agents.
 */
export class AgentBuilder<Context = unknown, Metadata = unknown> {
  readonly #options: Partial<AgentOptions<Context, Metadata>>;

  constructor(options: Partial<AgentOptions<Context, Metadata>> = {}) {
    this.#options = options;
  }

  model(model: Model): AgentBuilder<Context, Metadata> {
    return this.#with({ model });
  }

  system(system: SystemPrompt<Context, Metadata>): AgentBuilder<Context, Metadata> {
    return this.#with({ system });
  }

  /** Adds tools, given one by one or in lists. */
  tools<C extends Context = Context, M extends Metadata = Metadata>(
    ...tools: OneOrMany<Tool<never, unknown, C, M>>[]
  ): AgentBuilder<C, M> {
    const own: readonly Tool<never, unknown, C, M>[] = this.#options.tools ?? [];
    return new AgentBuilder<C, M>({ ...this.#options, tools: own.concat(...tools) });
  }

  /** Adds middleware, given one by one or in lists. */
  use<C extends Context = Context, M extends Metadata = Metadata>(
    ...middleware: OneOrMany<Middleware<C, M>>[]
  ): AgentBuilder<C, M> {
    const own: readonly Middleware<C, M>[] = this.#options.use ?? [];
    return new AgentBuilder<C, M>({ ...this.#options, use: own.concat(...middleware) });
  }

  store(store: Store): AgentBuilder<Context, Metadata> {
    return this.#with({ store });
  }

  maxSteps(maxSteps: number): AgentBuilder<Context, Metadata> {
    return this.#with({ maxSteps });
  }

  maxRetries(maxRetries: number): AgentBuilder<Context, Metadata> {
    return this.#with({ maxRetries });
  }

  modelTimeoutMs(modelTimeoutMs: number): AgentBuilder<Context, Metadata> {
    return this.#with({ modelTimeoutMs });
  }

  temperature(temperature: number): AgentBuilder<Context, Metadata> {
    return this.#with({ temperature });
  }

  maxOutputTokens(maxOutputTokens: number): AgentBuilder<Context, Metadata> {
    return this.#with({ maxOutputTokens });
  }

  thinking(thinking: Thinking = true): AgentBuilder<Context, Metadata> {
    return this.#with({ thinking });
  }

  /** Makes the agent. It throws if no model was set. */
  build(): Agent<Context, Metadata> {
    return new Agent(this.#options as AgentOptions<Context, Metadata>);
  }

  #with(change: Partial<AgentOptions<Context, Metadata>>): AgentBuilder<Context, Metadata> {
    return new AgentBuilder({ ...this.#options, ...change });
  }
}

type OneOrMany<T> = T | readonly T[];
