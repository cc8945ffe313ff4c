import { randomInt } from "node:crypto";
import { stat } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { MIN_CHECKPOINT_TOKENS } from "../../../src/adapters/providers/local/idle-task.js";
import { messageOf, VictorError } from "../../../src/core/errors.js";
import type { ModelReply } from "../../../src/core/ports/model.js";
import { Checkpoints } from "./checkpoints.js";
import type { Engine, Llama, LlamaModel, LlamaSequence } from "./engine-types.js";
import { Tokenizer } from "./tokenizer.js";

const DEFAULT_WINDOW = 8192;
/** A prompt is read in pieces of this many tokens, since the engine cannot be stopped within one. */
const PREFILL_TOKENS = { cpu: 128, gpu: 512 };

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

export interface Completion {
  prompt: string;
  conversation: Conversation;
  /** In GBNF. */
  grammar?: string;
  temperature?: number;
  maxTokens?: number;
  signal: AbortSignal;
  onText(text: string): void;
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
      llama = await engine.getLlama({
        build: "never",
        progressLogs: false,
        gpu: options.gpu === false ? false : "auto",
        logLevel: "error",
        logger: (_, message) => {
          firstLogged ||= ` (${message.trim()})`;
        },
      });
      const threads = options.threads ?? Math.min(llama.cpuMathCores, availableParallelism());
      llama.maxThreads = threads;
      const model = await llama.loadModel({ modelPath: path, loadSignal: signal });
      const contextSize = options.contextWindow ?? { max: DEFAULT_WINDOW };
      const context = await model.createContext({ contextSize, threads });
      const sequence = context.getSequence();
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

  async complete(completion: Completion): Promise<Pick<ModelReply, "finish" | "usage">> {
    const { conversation, signal, temperature = 0, maxTokens = Number.POSITIVE_INFINITY } = completion;
    const tokens = this.tokenizer.encode(completion.prompt);
    // One token short of the window, at which the engine would drop the start of the prompt.
    const room = this.contextWindow - tokens.length - 1;
    if (room < 1) {
      throw new VictorError(
        "context_overflow",
        `The prompt has ${tokens.length} tokens, and the embedded model's window holds ${this.contextWindow}. Shorten it, start a new thread, or raise contextWindow.`,
      );
    }
    const grammar = await this.#grammarState(completion.grammar);
    // There is one cache, so this is the last chance to keep another conversation's.
    if (this.#unsaved?.id !== conversation.id) await this.save();
    this.#held = conversation.id;
    await this.checkpoints?.restoreFor(tokens);
    this.#unsaved = this.checkpoints && tokens.length >= MIN_CHECKPOINT_TOKENS ? conversation : undefined;
    if (this.#unsaved && !(await conversation.note())) this.#unsaved = undefined;
    const usage = {
      inputTokens: tokens.length,
      outputTokens: 0,
      cachedTokens: await this.#prefill(tokens, signal),
    };

    const decode = this.tokenizer.decoder();
    const sampling = { temperature, seed: randomInt(2 ** 31), grammarEvaluationState: () => grammar };
    for await (const token of this.sequence.evaluate(tokens.slice(this.sequence.nextTokenIndex), sampling)) {
      signal.throwIfAborted();
      completion.onText(decode(token));
      if (++usage.outputTokens >= Math.min(room, maxTokens)) return { finish: "length", usage };
    }
    return { finish: "stop", usage };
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
    // Sampling needs at least one token to be read anew.
    await sequence.adaptStateToTokens(tokens.slice(0, -1), false);
    const cached = sequence.nextTokenIndex;
    const step = PREFILL_TOKENS[this.llama.gpu ? "gpu" : "cpu"];
    for (let start = cached; start + step < tokens.length; start += step) {
      await sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(start, start + step));
      signal.throwIfAborted();
    }
    return cached;
  }

  async #grammarState(source: string | undefined): Promise<object | undefined> {
    if (!source) return undefined;
    const grammar = await this.llama.createGrammar({ grammar: source });
    return new this.engine.LlamaGrammarEvaluationState({ model: this.model, grammar });
  }
}
