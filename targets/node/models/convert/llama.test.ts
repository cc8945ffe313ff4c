import { readdir, readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { gguf } from "@huggingface/gguf";
import { expect, test } from "vitest";
import { fakeHub, sha256 } from "../hub.fixture.js";
import { locate } from "../names.js";
import { pull } from "../pull.js";

const WIDTH = 32;
const CONFIG = {
  model_type: "llama",
  hidden_size: WIDTH,
  intermediate_size: 64,
  max_position_embeddings: 128,
  num_attention_heads: 8,
  num_hidden_layers: 1,
  num_key_value_heads: 1,
  rms_norm_eps: 0.25,
  rope_theta: 1000,
  vocab_size: 3,
  bos_token_id: 0,
  eos_token_id: 0,
};
const TOKENIZER = {
  added_tokens: [{ id: 0, content: "<s>", special: true }],
  model: { vocab: { Ġé: 2, "<s>": 0, 7: 1 }, merges: ["Ġ é"] },
};

/** Rows of weights that bfloat16 holds exactly, each row at another scale, and the first all zero. */
const rows = (count) =>
  Array.from({ length: count }, (_, row) =>
    Array.from({ length: WIDTH }, (_, column) =>
      row ? (((row * 31 + column * 17) % 101) - 50) * 8 ** -row : 0,
    ),
  );
const TENSORS = {
  "model.embed_tokens.weight": rows(3),
  "model.layers.0.self_attn.k_proj.weight": rows(4),
  "model.layers.0.mlp.up_proj.weight": rows(6),
  "model.norm.weight": rows(2)[1],
};

function safetensors() {
  const header = { __metadata__: { format: "pt" } };
  const weights = [];
  for (const [name, tensor] of Object.entries(TENSORS)) {
    const start = weights.length * 2;
    weights.push(...tensor.flat());
    const shape = Array.isArray(tensor[0]) ? [tensor.length, WIDTH] : [WIDTH];
    header[name] = { dtype: "BF16", shape, data_offsets: [start, weights.length * 2] };
  }
  const json = Buffer.from(JSON.stringify(header));
  const halves = Uint16Array.from(new Uint32Array(Float32Array.from(weights).buffer), (bits) => bits >>> 16);
  return Buffer.concat([
    Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer),
    json,
    Buffer.from(halves.buffer),
  ]);
}

function decodeRow(data, row, isFourBits) {
  const block = data.subarray(row * (isFourBits ? 18 : 34));
  const bits = block.readUInt16LE();
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  const scale = (bits >> 15 ? -1 : 1) * (exponent ? 1 + fraction : 2 * fraction) * 2 ** (exponent - 15);
  const steps = (at) =>
    isFourBits ? ((block[2 + (at % 16)] >> (at < 16 ? 0 : 4)) & 15) - 8 : block.readInt8(2 + at);
  return Array.from({ length: WIDTH }, (_, at) => steps(at) * scale);
}

test.each(["Q8_0", "Q4_0"])(
  "a checkpoint becomes a %s file, and its sources are removed",
  async (convertTo) => {
    const json = (value) => Buffer.from(JSON.stringify(value));
    const sources = {
      "config.json": json(CONFIG),
      "tokenizer.json": json(TOKENIZER),
      "tokenizer_config.json": json({ chat_template: "{{ messages }}" }),
      "model.safetensors": safetensors(),
    };
    await fakeHub(sources);
    const files = Object.entries(sources).map(([path, bytes]) => {
      return { repository: "acme/tiny", revision: "main", path, size: bytes.length, sha256: sha256(bytes) };
    });
    const { path } = await pull(
      { ...locate("smollm2-135m"), entry: { name: "tiny", size: 1, files, convertTo } },
      {},
    );
    expect(await readdir(dirname(path))).toEqual(["smollm2-135m.gguf"]);

    const { metadata, tensorInfos, tensorDataOffset } = await gguf(path, { allowLocalFile: true });
    expect(metadata).toMatchObject({
      "llama.rope.dimension_count": 4,
      "llama.attention.layer_norm_rms_epsilon": 0.25,
      "tokenizer.ggml.tokens": ["<s>", "7", "Ġé"],
      "tokenizer.ggml.token_type": [3, 1, 1],
      "tokenizer.ggml.add_bos_token": false,
      "tokenizer.chat_template": "{{ messages }}",
    });
    const type = convertTo === "Q4_0" ? 2 : 8;
    expect(tensorInfos).toMatchObject([
      { name: "token_embd.weight", shape: [32n, 3n], dtype: 8 },
      { name: "blk.0.attn_k.weight", shape: [32n, 4n], dtype: type },
      { name: "blk.0.ffn_up.weight", shape: [32n, 6n], dtype: type },
      { name: "output_norm.weight", shape: [32n], dtype: 0 },
    ]);

    const file = await readFile(path);
    const data = tensorInfos.map(({ offset }) => file.subarray(Number(tensorDataOffset + offset)));
    const [embedding, keys, up, norm] = Object.values(TENSORS);
    expect(norm.map((_, at) => data[3].readFloatLE(at * 4))).toEqual(norm);
    for (const [index, expected] of [embedding, [0, 2, 1, 3].map((row) => keys[row]), up].entries()) {
      const isFourBits = tensorInfos[index].dtype === 2;
      for (const [row, weights] of expected.entries()) {
        const errors = decodeRow(data[index], row, isFourBits).map((value, at) =>
          Math.abs(value - weights[at]),
        );
        expect(Math.max(...errors)).toBeLessThanOrEqual(
          Math.max(...weights.map(Math.abs)) / (isFourBits ? 7.9 : 127),
        );
      }
    }
  },
);
