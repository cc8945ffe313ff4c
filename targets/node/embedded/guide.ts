import { GrammarState } from "../../../src/adapters/providers/engine/grammar-state.js";
import type { Engine, Llama, LlamaModel } from "./engine-types.js";

/** Holds a reply to a grammar, and says which tokens that forces, so that they can be read as one batch. */
export class Guide {
  /** The engine's own state, with which it samples. It is undefined until the grammar begins. */
  engineState: object | undefined;
  #state: GrammarState | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly llama: Llama,
    private readonly model: LlamaModel,
  ) {}

  /** Holds the whole reply to a grammar. The engine reads it first, and refuses one that could never advance. */
  async hold(grammar: string): Promise<void> {
    await this.#tellEngine(grammar);
    this.#state = GrammarState.of(grammar);
  }

  /** Holds the rest of the reply to what is left of a grammar. */
  async holdFrom(state: GrammarState): Promise<void> {
    await this.#tellEngine(state.grammar);
    this.#state = state;
  }

  get hasEnded(): boolean {
    return !!this.#state?.hasEnded;
  }

  /** Takes the text of a token that the engine chose. */
  follow(text: string): void {
    this.#state = this.#state?.after(text);
  }

  /** The tokens that must follow `previous`, at most `limit`. They count as written. */
  async takeForced(previous: number, limit: number): Promise<number[]> {
    const forced = this.#state?.forced;
    if (!forced) return [];
    const all = this.model.tokenize(forced, true, "trimLeadingSpace");
    // The last token might join what follows it, so the model chooses that one.
    const tokens = (this.#state?.after(forced)?.hasEnded ? all : all.slice(0, -1)).slice(0, limit);
    const text = this.model.detokenize(tokens, true, [previous]);
    const state = text && forced.startsWith(text) && this.#state?.after(text);
    if (!state) return [];
    await this.holdFrom(state);
    return tokens;
  }

  async #tellEngine(source: string): Promise<void> {
    const grammar = await this.llama.createGrammar({ grammar: source });
    this.engineState = new this.engine.LlamaGrammarEvaluationState({ model: this.model, grammar });
  }
}
