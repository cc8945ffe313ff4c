import { type Value, value } from "./gguf.js";
import type { Quantization } from "./quantize.js";

export interface LlamaConfig {
  model_type: keyof typeof FAMILIES;
  hidden_size: number;
  intermediate_size: number;
  max_position_embeddings: number;
  num_attention_heads: number;
  num_hidden_layers: number;
  num_key_value_heads: number;
  rms_norm_eps: number;
  rope_theta: number;
  vocab_size: number;
  bos_token_id: number;
  eos_token_id: number;
  /** Only Granite has these four. */
  attention_multiplier?: number;
  embedding_multiplier?: number;
  residual_multiplier?: number;
  logits_scaling?: number;
}

export interface Tokenizer {
  added_tokens: { id: number; content: string; special: boolean }[];
  model: { vocab: Record<string, number>; merges: (string | [string, string])[] };
}

const FILE_TYPE: Record<Quantization, number> = { Q4_0: 2, Q8_0: 7 };
const TOKEN_TYPE = { normal: 1, control: 3, userDefined: 4 };

/** What llama.cpp calls each kind of model, and its way of splitting a text before BPE. */
const FAMILIES = {
  llama: { architecture: "llama", splitter: "smollm" },
  smollm3: { architecture: "smollm3", splitter: "smaug-bpe" },
  // All layers of the catalogue's Granite are attention, whatever its type says.
  granitemoehybrid: { architecture: "granite", splitter: "dbrx" },
};

export function modelMetadata(
  name: string,
  quantization: Quantization,
  config: LlamaConfig,
): Record<string, Value> {
  const { architecture } = FAMILIES[config.model_type];
  const counts = {
    context_length: config.max_position_embeddings,
    embedding_length: config.hidden_size,
    feed_forward_length: config.intermediate_size,
    block_count: config.num_hidden_layers,
    vocab_size: config.vocab_size,
    "attention.head_count": config.num_attention_heads,
    "attention.head_count_kv": config.num_key_value_heads,
    "rope.dimension_count": config.hidden_size / config.num_attention_heads,
  };
  const factors = {
    "attention.layer_norm_rms_epsilon": config.rms_norm_eps,
    "rope.freq_base": config.rope_theta,
    "attention.scale": config.attention_multiplier,
    embedding_scale: config.embedding_multiplier,
    residual_scale: config.residual_multiplier,
    logit_scale: config.logits_scaling,
  };
  const own = (numbers: Record<string, number | undefined>, encode: (number: number) => Value) =>
    Object.entries(numbers).flatMap(([key, number]) =>
      number === undefined ? [] : [[`${architecture}.${key}`, encode(number)] as const],
    );
  return {
    "general.architecture": value.string(architecture),
    "general.name": value.string(name),
    "general.file_type": value.uint32(FILE_TYPE[quantization]),
    "general.quantization_version": value.uint32(2),
    ...Object.fromEntries([...own(counts, value.uint32), ...own(factors, value.float32)]),
  };
}

/** The catalogue's tokenizers are all byte-level BPE, and add no token at the start. */
export function tokenizerMetadata(
  tokenizer: Tokenizer,
  config: LlamaConfig,
  template: string,
): Record<string, Value> {
  const tokens: string[] = [];
  for (const [token, id] of Object.entries(tokenizer.model.vocab)) tokens[id] = token;
  const types = tokens.map(() => TOKEN_TYPE.normal);
  for (const { id, content, special } of tokenizer.added_tokens) {
    tokens[id] = content;
    types[id] = special ? TOKEN_TYPE.control : TOKEN_TYPE.userDefined;
  }
  const merges = tokenizer.model.merges.map((pair) => [pair].flat().join(" "));
  return {
    "tokenizer.ggml.model": value.string("gpt2"),
    "tokenizer.ggml.pre": value.string(FAMILIES[config.model_type].splitter),
    "tokenizer.ggml.tokens": value.strings(tokens),
    "tokenizer.ggml.token_type": value.int32s(types),
    "tokenizer.ggml.merges": value.strings(merges),
    "tokenizer.ggml.bos_token_id": value.uint32(config.bos_token_id),
    "tokenizer.ggml.eos_token_id": value.uint32(config.eos_token_id),
    "tokenizer.ggml.add_bos_token": value.bool(false),
    "tokenizer.chat_template": value.string(template),
  };
}
