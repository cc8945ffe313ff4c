import { type FileHandle, open, readFile, writeFile } from "node:fs/promises";
import { type PullOptions, progressOf } from "../progress.js";
import { aligned, ggufHeader, type TensorLayout } from "./gguf.js";
import { type LlamaConfig, modelMetadata, tokenizerMetadata } from "./metadata.js";
import { BLOCK, ENCODINGS, type Encoding, type Quantization } from "./quantize.js";
import { readTensors, type StoredTensor } from "./safetensors.js";

export interface Checkpoint {
  readonly name: string;
  /** Where each file of the repository is on disk. */
  readonly sources: Readonly<Record<string, string>>;
  readonly quantization: Quantization;
}

interface Tensor extends TensorLayout {
  readonly stored: StoredTensor;
  readonly encoding: Encoding;
}

const GGUF_NAMES = {
  "model.embed_tokens": "token_embd",
  "model.norm": "output_norm",
  "model.layers": "blk",
  input_layernorm: "attn_norm",
  post_attention_layernorm: "ffn_norm",
  "self_attn.q_proj": "attn_q",
  "self_attn.k_proj": "attn_k",
  "self_attn.v_proj": "attn_v",
  "self_attn.o_proj": "attn_output",
  "shared_mlp.output_linear": "ffn_down",
  "mlp.gate_proj": "ffn_gate",
  "mlp.up_proj": "ffn_up",
  "mlp.down_proj": "ffn_down",
};

/**
 * Writes a checkpoint of the catalogue as a GGUF file, one tensor at a time. Its files are pinned by
 * checksum, so their form is known: the Llama architecture or one close to it, bfloat16 weights and a tied output.
 */
export async function convertLlama(
  checkpoint: Checkpoint,
  path: string,
  options: PullOptions,
): Promise<void> {
  const { name, sources, quantization } = checkpoint;
  const json = async (file: string) => JSON.parse(await readFile(sources[file] as string, "utf8"));
  const config: LlamaConfig = await json("config.json");
  const templateFile = sources["chat_template.jinja"];
  const template: string = templateFile
    ? await readFile(templateFile, "utf8")
    : (await json("tokenizer_config.json")).chat_template;
  const metadata = {
    ...modelMetadata(name, quantization, config),
    ...tokenizerMetadata(await json("tokenizer.json"), config, template),
  };

  async function* contents(tensors: Tensor[]) {
    const total = tensors.reduce((sum, tensor) => sum + tensor.byteLength, 0);
    const report = progressOf(`Converting ${name}`, total, options);
    let done = 0;
    yield ggufHeader(metadata, tensors);
    for (const tensor of tensors) {
      yield encode(tensor, await tensor.stored.read(), config.hidden_size / config.num_attention_heads);
      done += tensor.byteLength;
      report(done);
    }
  }

  const weights: FileHandle[] = [];
  try {
    for (const [file, source] of Object.entries(sources))
      if (file.endsWith(".safetensors")) weights.push(await open(source));
    const stored = (await Promise.all(weights.map(readTensors))).flat().flatMap(apart);
    const tensors = stored.map((own) => layOut(own, quantization));
    await writeFile(path, contents(tensors), { signal: options.signal, flush: true });
  } finally {
    await Promise.all(weights.map((file) => file.close()));
  }
}

/** Granite keeps two of a layer's matrices as the halves of one. */
function apart(stored: StoredTensor): StoredTensor[] {
  const [layer, rest] = stored.name.split("shared_mlp.input_linear");
  if (rest === undefined) return [stored];
  const [rows = 0, columns = 0] = stored.shape;
  const length = (rows / 2) * columns;
  return ["mlp.gate_proj", "mlp.up_proj"].map((name, half) => ({
    name: layer + name + rest,
    shape: [rows / 2, columns],
    read: async () => (await stored.read()).subarray(half * length, (half + 1) * length),
  }));
}

function layOut(stored: StoredTensor, quantization: Quantization): Tensor {
  const { shape } = stored;
  const name = Object.entries(GGUF_NAMES).reduce((text, [from, to]) => text.replace(from, to), stored.name);
  // The embedding is also the output layer, where four bits would cost the most.
  const encoding =
    ENCODINGS[shape.length === 1 ? "F32" : name === "token_embd.weight" ? "Q8_0" : quantization];
  const blocks = shape.reduce((product, length) => product * length) / BLOCK;
  return { name, shape, type: encoding.type, byteLength: blocks * encoding.blockBytes, stored, encoding };
}

function encode(
  { name, shape, byteLength, encoding }: Tensor,
  weights: Uint16Array,
  headRows: number,
): Uint8Array {
  const output = new DataView(new ArrayBuffer(aligned(byteLength)));
  const block = new Float32Array(BLOCK);
  const bits = new Uint32Array(block.buffer);
  const columns = shape.at(-1) as number;
  const isRotated = /\.attn_[qk]\./.test(name);
  let offset = 0;
  for (let row = 0; row < weights.length / columns; row++) {
    const start = (isRotated ? interleaved(row, headRows) : row) * columns;
    for (let at = start; at < start + columns; at += BLOCK, offset += encoding.blockBytes) {
      for (let index = 0; index < BLOCK; index++) bits[index] = (weights[at + index] as number) << 16;
      encoding.encode(block, output, offset);
    }
  }
  return new Uint8Array(output.buffer);
}

/** The checkpoint rotates one half of a head against the other, and llama.cpp rotates neighbours. */
function interleaved(row: number, headRows: number): number {
  const inHead = row % headRows;
  return row - inHead + (inHead >> 1) + (inHead % 2) * (headRows / 2);
}
