// A cross-encoder that is small enough to work out by hand. Its logit is the sum of the worths of the
// words that have the token type 1, so the query counts for nothing unless the types are wrong.
const WORTHS = { "[UNK]": 0, "[CLS]": 0, "[SEP]": 0, good: 1, bad: -2, plain: 0 };
const [FLOAT, INT64] = [1, 7];

const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >> 7)]);

/** A protobuf message, from pairs of a field's number in onnx.proto and its value. */
const message = (...fields) =>
  fields.flatMap(([number, value]) => {
    if (typeof value === "number") return [...varint(number << 3), ...varint(value)];
    const bytes = typeof value === "string" ? new TextEncoder().encode(value) : value;
    return [...varint((number << 3) | 2), ...varint(bytes.length), ...bytes];
  });

const node = (operator, inputs, output, ...attributes) =>
  message(...inputs.map((name) => [1, name]), [2, output], [4, operator], ...attributes.map((it) => [5, it]));
const tensor = (name, type) => message([1, name], [2, message([1, message([1, type])])]);

const worths = Float32Array.from(Object.values(WORTHS));
const graph = message(
  [1, node("Gather", ["worths", "input_ids"], "each")],
  [1, node("Cast", ["token_type_ids"], "counts", message([1, "to"], [3, FLOAT], [20, 2]))],
  [1, node("Mul", ["each", "counts"], "counted")],
  [1, node("ReduceSum", ["counted"], "logits")],
  [2, "tiny"],
  [5, message([1, worths.length], [2, FLOAT], [8, "worths"], [9, new Uint8Array(worths.buffer)])],
  [11, tensor("input_ids", INT64)],
  [11, tensor("token_type_ids", INT64)],
  [12, tensor("logits", FLOAT)],
);

const special = (id, type_id) => ({ SpecialToken: { id, type_id } });
const single = [special("[CLS]", 0), { Sequence: { id: "A", type_id: 0 } }, special("[SEP]", 0)];

export const TINY_TOKENIZER = {
  added_tokens: [],
  normalizer: null,
  decoder: null,
  pre_tokenizer: { type: "BertPreTokenizer" },
  post_processor: {
    type: "TemplateProcessing",
    single,
    pair: [...single, { Sequence: { id: "B", type_id: 1 } }, special("[SEP]", 1)],
  },
  model: {
    type: "WordPiece",
    unk_token: "[UNK]",
    continuing_subword_prefix: "##",
    vocab: Object.fromEntries(Object.keys(WORTHS).map((word, id) => [word, id])),
  },
};

export const TINY_MODEL = {
  weights: Uint8Array.from(message([1, 8], [7, graph], [8, message([2, 14])])),
  tokenizer: new TextEncoder().encode(JSON.stringify(TINY_TOKENIZER)),
};

export const sigmoid = (logit) => 1 / (1 + Math.exp(-logit));
