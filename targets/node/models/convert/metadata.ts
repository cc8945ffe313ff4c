import { type Value, value } from "./gguf.js";
import type { Quantization } from "./quantize.js";

export interface LlamaConfig {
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
}

export interface Tokenizer {
  added_tokens: { id: number; special: boolean }[];
  model: { vocab: Record<string, number>; merges: string[] };
}

const FILE_TYPE: Record<Quantization, number> = { Q4_0: 2, Q8_0: 7 };
const TOKEN_TYPE = { normal: 1, control: 3 };

export function modelMetadata(
  name: string,
  quantization: Quantization,
  config: LlamaConfig,
): Record<string, Value> {
  return {
    "general.architecture": value.string("llama"),
    "general.name": value.string(name),
    "general.file_type": value.uint32(FILE_TYPE[quantization]),
    "general.quantization_version": value.uint32(2),
    "llama.context_length": value.uint32(config.max_position_embeddings),
    "llama.embedding_length": value.uint32(config.hidden_size),
    "llama.feed_forward_length": value.uint32(config.intermediate_size),
    "llama.block_count": value.uint32(config.num_hidden_layers),
    "llama.vocab_size": value.uint32(config.vocab_size),
    "llama.attention.head_count": value.uint32(config.num_attention_heads),
    "llama.attention.head_count_kv": value.uint32(config.num_key_value_heads),
    "llama.attention.layer_norm_rms_epsilon": value.float32(config.rms_norm_eps),
    "llama.rope.freq_base": value.float32(config.rope_theta),
    "llama.rope.dimension_count": value.uint32(config.hidden_size / config.num_attention_heads),
  };
}

/** For SmolLM's tokenizer, which is byte-level BPE and adds no token at the start. */
export function tokenizerMetadata(
  tokenizer: Tokenizer,
  config: LlamaConfig,
  template: string,
): Record<string, Value> {
  const tokens: string[] = [];
  for (const [token, id] of Object.entries(tokenizer.model.vocab)) tokens[id] = token;
  const special = new Set(tokenizer.added_tokens.filter((token) => token.special).map(({ id }) => id));
  const types = tokens.map((_, id) => (special.has(id) ? TOKEN_TYPE.control : TOKEN_TYPE.normal));
  return {
    "tokenizer.ggml.model": value.string("gpt2"),
    "tokenizer.ggml.pre": value.string("smollm"),
    "tokenizer.ggml.tokens": value.strings(tokens),
    "tokenizer.ggml.token_type": value.int32s(types),
    "tokenizer.ggml.merges": value.strings(tokenizer.model.merges),
    "tokenizer.ggml.bos_token_id": value.uint32(config.bos_token_id),
    "tokenizer.ggml.eos_token_id": value.uint32(config.eos_token_id),
    "tokenizer.ggml.add_bos_token": value.bool(false),
    "tokenizer.chat_template": value.string(template),
  };
}
