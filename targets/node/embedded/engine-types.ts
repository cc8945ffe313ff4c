// The part of node-llama-cpp that is used here. Its own types would need the whole engine installed to build.
import type { ModelFacts } from "../../../src/adapters/providers/engine/sampling.js";
import type { Vocabulary } from "../../../src/adapters/providers/engine/special-tokens.js";

export interface Engine {
  getLlama(options: {
    build: "never";
    progressLogs: false;
    gpu: "auto" | false;
    logLevel: "error";
    logger(level: string, message: string): void;
  }): Promise<Llama>;
  /** The kinds of GPU whose drivers this machine has, the best first. */
  getLlamaGpuTypes(which: "supported"): Promise<(string | false)[]>;
  LlamaGrammarEvaluationState: new (options: { model: LlamaModel; grammar: object }) => object;
}

export interface Llama {
  readonly gpu: string | false;
  readonly cpuMathCores: number;
  maxThreads: number;
  getGpuDeviceNames(): Promise<string[]>;
  loadModel(options: { modelPath: string; loadSignal: AbortSignal }): Promise<LlamaModel>;
  createGrammar(options: { grammar: string }): Promise<object>;
  dispose(): Promise<void>;
}

export interface LlamaModel {
  readonly fileInfo: {
    metadata: {
      general: ModelFacts;
      tokenizer: { chat_template?: string; ggml: Vocabulary & { model: string } };
    };
  };
  readonly tokens: {
    bos: number | null;
    bosString: string | null;
    eosString: string | null;
    shouldPrependBosToken: boolean;
  };
  tokenize(text: string, specialTokens: boolean, option?: "trimLeadingSpace"): number[];
  detokenize(tokens: readonly number[], specialTokens: boolean, lastTokens?: readonly number[]): string;
  isEogToken(token: number): boolean;
  createContext(options: {
    contextSize: number | { max: number };
    threads: number;
    flashAttention: boolean | "auto";
  }): Promise<{ getSequence(options: { checkpoints: { max: number; interval: number } }): LlamaSequence }>;
}

export interface EngineSampling {
  temperature: number;
  topP: number;
  topK: number;
  seed: number;
  repeatPenalty: {
    punishTokens(): number[];
    maxPunishTokens: number;
    penalty: number;
    presencePenalty: number;
    frequencyPenalty: number;
  };
}

export interface LlamaSequence {
  readonly contextSize: number;
  /** How many tokens the cache holds. */
  readonly nextTokenIndex: number;
  readonly contextTokens: number[];
  /** Counts the tokens that it has read, also those that it had to read again. */
  readonly tokenMeter: { readonly usedInputTokens: number };
  /** Remembers the state of a model whose cache cannot be cut short. For other models it does nothing. */
  takeCheckpoint(): Promise<void>;
  readonly needsCheckpoints: boolean;
  saveStateToFile(path: string): Promise<unknown>;
  loadStateFromFile(path: string, options: { acceptRisk: true }): Promise<void>;
  clearHistory(): Promise<void>;
  /** Drops whatever in the cache is not a prefix of `tokens`. */
  adaptStateToTokens(tokens: number[], allowShift: false): Promise<void>;
  evaluateWithoutGeneratingNewTokens(tokens: number[]): Promise<void>;
  /** Ends when the model ends its turn. Tokens that are passed to `next` are read in place of the last one. */
  evaluate(
    tokens: number[],
    options: EngineSampling & { grammarEvaluationState: () => object | undefined },
  ): AsyncGenerator<number, void, number[] | undefined>;
}
