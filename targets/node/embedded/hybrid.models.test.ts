// A model whose cache cannot be cut short. Its weights are random, so only its use of the cache is tested.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { seeded } from "../../../src/core/random.fixture.js";
import { ggufHeader, value } from "../models/convert/gguf.js";
import { agentOn } from "../models/real-model.fixture.js";
import { useTestHome } from "../models/servers.fixture.js";
import { embedded } from "./embedded.js";

const [WIDTH, HEAD] = [64, 32];
const TOKENS = ["<s>", "ab", ..."abcdefghijklmnopqrstuvwxyz"];
/** The prompt ends in letters that the history does not keep, as a template that opens thinking does. */
const TEMPLATE =
  '{% for m in messages %}{{ m.content if m.role == "user" else "r" }}{% endfor %}{{ "think" if add_generation_prompt }}';

/** A GGUF file of LFM2's architecture, with a layer of each kind. A layer with no heads is a convolution. */
function modelWith(heads, window) {
  const square = [WIDTH, WIDTH];
  const shapes = { token_embd: [TOKENS.length, WIDTH], token_embd_norm: [WIDTH] };
  for (const [layer, count] of heads.entries()) {
    const attention = {
      attn_q: square,
      attn_k: square,
      attn_v: square,
      attn_output: square,
      attn_q_norm: [HEAD],
      attn_k_norm: [HEAD],
    };
    const convolution = {
      "shortconv.conv": [WIDTH, 3],
      "shortconv.in_proj": [3 * WIDTH, WIDTH],
      "shortconv.out_proj": square,
    };
    const usual = {
      attn_norm: [WIDTH],
      ffn_norm: [WIDTH],
      ffn_gate: square,
      ffn_up: square,
      ffn_down: square,
    };
    for (const [name, shape] of Object.entries({ ...usual, ...(count ? attention : convolution) }))
      shapes[`blk.${layer}.${name}`] = shape;
  }
  const tensors = Object.entries(shapes).map(([name, shape]) => ({
    name: `${name}.weight`,
    shape,
    type: 0,
    byteLength: shape.reduce((a, b) => a * b, 4),
  }));
  const counts = {
    context_length: 2048,
    embedding_length: WIDTH,
    feed_forward_length: WIDTH,
    block_count: heads.length,
    "attention.head_count": 2,
    "shortconv.l_cache": 3,
    ...(window && { "attention.sliding_window": window }),
  };
  const header = ggufHeader(
    {
      "general.architecture": value.string("lfm2"),
      ...Object.fromEntries(
        Object.entries(counts).map(([key, count]) => [`lfm2.${key}`, value.uint32(count)]),
      ),
      "lfm2.attention.head_count_kv": value.int32s(heads),
      "lfm2.attention.layer_norm_rms_epsilon": value.float32(1e-5),
      "tokenizer.ggml.model": value.string("gpt2"),
      "tokenizer.ggml.pre": value.string("gpt-2"),
      "tokenizer.ggml.tokens": value.strings(TOKENS),
      "tokenizer.ggml.merges": value.strings(["a b"]),
      "tokenizer.ggml.bos_token_id": value.uint32(0),
      "tokenizer.ggml.eos_token_id": value.uint32(0),
      "tokenizer.chat_template": value.string(TEMPLATE),
    },
    tensors,
  );
  const { below } = seeded(5);
  const weights = tensors.map(({ byteLength }) =>
    Buffer.from(Float32Array.from({ length: byteLength / 4 }, () => below(200) / 100 - 1).buffer),
  );
  return Buffer.concat([header, ...weights]);
}

test.each([
  ["a hybrid model", [0, 2], undefined],
  ["one with a sliding window", [0, 2], 32],
])("%s reuses its prefix, and answers as from an empty cache", async (_, heads, window) => {
  useTestHome();
  const folder = await mkdtemp(join(tmpdir(), "victor-hybrid-"));
  const path = join(folder, "hybrid.gguf");
  await writeFile(path, modelWith(heads, window));
  const model = embedded(path, { checkpoints: 0 });
  onTestFinished(() => model.close().then(() => rm(folder, { recursive: true })));

  const agent = agentOn(model, { maxOutputTokens: 8 });
  const first = await agent.run("quick".repeat(160), { thread: "warm" });
  const second = await agent.run("fox", { thread: "warm" });
  expect(second.usage.cachedTokens).toBe(first.usage.inputTokens - 16);

  await model.close();
  const cold = await agent.run(`${"quick".repeat(160)}rfox`);
  expect([cold.text, cold.usage]).toEqual([second.text, { ...second.usage, cachedTokens: 0 }]);
});
