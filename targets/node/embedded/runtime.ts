import { stat } from "node:fs/promises";
import { availableParallelism } from "node:os";
import type { Completed, Completion } from "../../../src/adapters/providers/engine/engine-model.js";
import { MIN_CHECKPOINT_TOKENS } from "../../../src/adapters/providers/local/idle-task.js";
import { messageOf, VictorError } from "../../../src/core/errors.js";
import { Checkpoints } from "./checkpoints.js";
import { startEngine } from "./engine.js";
import type { Engine, Llama, LlamaModel, LlamaSequence } from "./engine-types.js";
import { Guide } from "./guide.js";
import { engineSampling } from "./sampling.js";
import { Tokenizer } from "./tokenizer.js";

const DEFAULT_WINDOW = 8192;
/** A prompt is read in pieces of this many tokens, since the engine cannot be stopped within one. */
const PREFILL_TOKENS = { cpu: 128, gpu: 512 };
/**
 * The cache of a hybrid or sliding-window model can only go back to a state that was kept. One is kept this
 * many tokens before a prompt's end, since the next prompt may write the start of the reply in another way.
 */
const KEPT_STATE = { beforeEnd: 16, interval: 1024, max: 8 };

export interface RuntimeOptions {
  /**
   * How many tokens a prompt and its reply may have together. The default is 8,192, or less if the model or
   * the memory allows no more.
   */
  contextWindow?: number;
  /**
   * How many CPU threads it uses. The default is one for each core. More threads than free cores are many
   * times slower.
   */
  threads?: number;
  /** `false` keeps to the CPU. By default a GPU is used if the installed engine has a build for it. */
  gpu?: boolean;
  /** How many threads' KV caches are kept on disk. The default is 4. */
  checkpoints?: number;
}

/** Whose prompt is read. */
export interface Conversation {
  /** The digest of its name. */
  id: string;
  /** Notes that it gets a checkpoint. Returns false if it must not have one. */
  note(): Promise<boolean>;
  /** Whether its thread has been deleted, also by another process. */
  isDeleted(): Promise<boolean>;
}

/** A GGUF file in memory, with its KV cache. It completes one prompt at a time. */
export class Runtime {
  readonly tokenizer: Tokenizer;
  /** The conversation whose cache is in memory, if that is worth saving and is not saved yet. */
  #unsaved: Conversation | undefined;
  /** The id of the conversation whose cache is in memory. */
  #held: string | undefined;
  #saving: Promise<void> | undefined;

  private constructor(
    private readonly engine: Engine,
    private readonly llama: Llama,
    readonly model: LlamaModel,
    private readonly sequence: LlamaSequence,
    private readonly checkpoints: Checkpoints | undefined,
  ) {
    this.tokenizer = new Tokenizer(model);
  }

  static async load(
    engine: Engine,
    path: string,
    options: RuntimeOptions,
    signal: AbortSignal,
  ): Promise<Runtime> {
    let llama: Llama | undefined;
    let firstLogged = "";
    try {
      llama = await startEngine(engine, options.gpu !== false, (message) => {
        firstLogged ||= ` (${message.trim()})`;
      });
      const threads = options.threads ?? Math.min(llama.cpuMathCores, availableParallelism());
      llama.maxThreads = threads;
      const model = await llama.loadModel({ modelPath: path, loadSignal: signal });
      const contextSize = options.contextWindow ?? { max: DEFAULT_WINDOW };
      // On a CPU, flash attention makes writing up to twice as slow.
      const context = await model.createContext({
        contextSize,
        threads,
        flashAttention: llama.gpu ? "auto" : false,
      });
      const sequence = context.getSequence({ checkpoints: KEPT_STATE });
      const { checkpoints: count = 4 } = options;
      const { size, mtimeMs } = await stat(path);
      const checkpoints = count
        ? new Checkpoints([path, size, mtimeMs, llama.gpu], sequence, count)
        : undefined;
      return new Runtime(engine, llama, model, sequence, checkpoints);
    } catch (cause) {
      await llama?.dispose();
      signal.throwIfAborted();
      const remedy = llama
        ? "Check that it is a complete GGUF file, and that it and its context window fit in memory."
        : "The engine has no build here that runs on this machine, so use a model server.";
      throw new VictorError(
        "engine_failed",
        `Loading ${path} failed: ${messageOf(cause)}${firstLogged}. ${remedy}`,
        { cause },
      );
    }
  }

  get contextWindow(): number {
    return this.sequence.contextSize;
  }

  async complete(completion: Completion, conversation: Conversation): Promise<Completed> {
    const { signal, maxTokens = Number.POSITIVE_INFINITY } = completion;
    const tokens = this.tokenizer.encode(completion.prompt);
    // One token short of the window, at which the engine would drop the start of the prompt.
    const room = this.contextWindow - tokens.length - 1;
    if (room < 1) {
      throw new VictorError(
        "context_overflow",
        `The prompt has ${tokens.length} tokens, and the embedded model's window holds ${this.contextWindow}. Shorten it, start a new thread, or raise contextWindow.`,
      );
    }
    const guide = new Guide(this.engine, this.llama, this.model);
    if (completion.grammar) await guide.hold(completion.grammar);
    // There is one cache, so this is the last chance to keep another conversation's.
    if (this.#unsaved?.id !== conversation.id) await this.save();
    this.#held = conversation.id;
    await this.checkpoints?.restoreFor(tokens);
    this.#unsaved = this.checkpoints && tokens.length >= MIN_CHECKPOINT_TOKENS ? conversation : undefined;
    if (this.#unsaved && !(await conversation.note())) this.#unsaved = undefined;
    const cachedTokens = await this.#prefill(tokens, signal);
    const written: number[] = [];
    const unread = tokens.slice(this.sequence.nextTokenIndex);
    const finish = await this.#generate(unread, written, Math.min(room, maxTokens), guide, completion);
    return { finish, usage: { inputTokens: tokens.length, outputTokens: written.length, cachedTokens } };
  }

  /** Reads the rest of the prompt, and adds the reply's tokens to `written`. */
  async #generate(unread: number[], written: number[], limit: number, guide: Guide, completion: Completion) {
    const decode = this.tokenizer.decoder();
    const write = (token: number) => {
      const text = decode(token);
      written.push(token);
      completion.onText(text);
      return text;
    };
    // JSON repeats its own marks, and a call often copies a text, so no penalty applies under a grammar.
    const sampling = engineSampling(completion.sampling, () => (guide.engineState ? [] : written));
    const steps = this.sequence.evaluate(unread, {
      ...sampling,
      grammarEvaluationState: () => guide.engineState,
    });
    try {
      for (let step = await steps.next(); !step.done; ) {
        completion.signal.throwIfAborted();
        const text = write(step.value);
        guide.follow(text);
        const state = text && !guide.engineState && completion.laterGrammar?.();
        if (state) await guide.holdFrom(state);
        const forced = text ? await guide.takeForced(step.value, limit - written.length) : [];
        forced.forEach(write);
        if (guide.hasEnded) break;
        if (written.length >= limit) return "length";
        step = await steps.next([step.value, ...forced]);
      }
      return "stop";
    } finally {
      await steps.return();
    }
  }

  /** Keeps the cache on disk. A disk that refuses it is no failure of any call. */
  async save(): Promise<void> {
    const conversation = this.#unsaved;
    this.#unsaved = undefined;
    if (conversation) this.#saving = this.#write(conversation).catch(() => {});
    await this.#saving;
  }

  async #write({ id, isDeleted }: Conversation): Promise<void> {
    if (await isDeleted()) return;
    await this.checkpoints?.save(id);
    if (await isDeleted()) await this.checkpoints?.remove(id);
  }

  /** Once this resolves, no file of these conversations is being written or is due. It may be called at any time. */
  async stopSaving(ids: readonly string[]): Promise<void> {
    if (this.#unsaved && ids.includes(this.#unsaved.id)) this.#unsaved = undefined;
    await this.#saving;
  }

  /** Empties the cache in memory if it is of one of these conversations. Call it between completions. */
  async forget(ids: readonly string[]): Promise<void> {
    if (!this.#held || !ids.includes(this.#held)) return;
    this.#held = this.#unsaved = undefined;
    await this.sequence.clearHistory();
  }

  close(): Promise<void> {
    return this.llama.dispose();
  }

  /** Reads all but the last piece of the prompt. Returns how many of its tokens were in the cache already. */
  async #prefill(tokens: number[], signal: AbortSignal): Promise<number> {
    const { sequence } = this;
    const readBefore = sequence.tokenMeter.usedInputTokens;
    // Sampling needs at least one token to be read anew.
    await sequence.adaptStateToTokens(tokens.slice(0, -1), false);
    const cached = sequence.nextTokenIndex - (sequence.tokenMeter.usedInputTokens - readBefore);
    const step = PREFILL_TOKENS[this.llama.gpu ? "gpu" : "cpu"];
    const end = sequence.needsCheckpoints ? tokens.length - KEPT_STATE.beforeEnd : tokens.length - step;
    for (let start = sequence.nextTokenIndex; start < end; start += step) {
      const stop = sequence.needsCheckpoints ? Math.min(start + step, end) : start + step;
      await sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(start, stop));
      signal.throwIfAborted();
    }
    await sequence.takeCheckpoint();
    return cached;
  }
}
