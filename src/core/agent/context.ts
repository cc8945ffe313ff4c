import { canonicalJson } from "../json.js";
import type { Model, ModelRequest } from "../ports/model.js";
import type { Turn } from "./turn.js";

export function nameOf({ provider, id }: Model): string {
  return `${provider}:${id}`;
}

/** Assembles each request from what is stored, and notices when one does not extend the one before. */
export class Prompt {
  readonly #turn: Turn;
  #previous: (ModelRequest & { model: string }) | undefined;

  constructor(turn: Turn) {
    const { setup, replies } = turn.session;
    this.#turn = turn;
    // Stored messages cannot differ from those that an earlier run sent.
    if (setup && replies) this.#previous = { ...setup, messages: [] };
  }

  /** Stores the system prompt and tools, unless the thread has just these. */
  async setUp(): Promise<void> {
    const turn = this.#turn;
    const { system, toolbox, model } = turn.settings;
    const stored = turn.session.setup;
    const setup = {
      system: typeof system === "function" ? (stored?.system ?? (await turn.hook("system", system))) : system,
      tools: toolbox.specs,
      model: nameOf(model),
    };
    if (!stored || canonicalJson(stored) !== canonicalJson(setup)) turn.record("agent.setup", setup);
  }

  request(): ModelRequest {
    const { session, settings } = this.#turn;
    const { system, tools = [] } = session.setup ?? {};
    // A schema would rule out calls, so with tools it is enforced only once an answer has missed it.
    const output = !tools.length || session.turn.corrections ? session.turn.output : undefined;
    return { system, tools, messages: [...session.messages], output, ...settings.sampling };
  }

  /** Call with each request as it goes out, after middleware. */
  watch(request: ModelRequest, model: Model): void {
    const previous = this.#previous;
    const current = { ...request, model: nameOf(model) };
    this.#previous = current;
    if (!previous) return;
    const cause =
      (["model", "system", "tools"] as const).find((part) => differ(previous[part], current[part])) ??
      (previous.messages.some((message, index) => differ(message, current.messages[index])) && "messages");
    if (cause) this.#turn.scope.emit({ type: "prefix_reset", cause });
  }
}

function differ(a: unknown, b: unknown): boolean {
  return a !== b && JSON.stringify(a) !== JSON.stringify(b);
}
