import { expect, test } from "vitest";
import { Tokenizer } from "./tokenizer.js";

const SPECIAL = { "<|im_end|>": 3, "<tool_call>": 4, "[INST]": 3, "<<|im_end|>>": 3 };
const SPECIAL_TOKENS = Object.keys(SPECIAL);

/** A vocabulary of the special tokens, then a run of spaces, then one token for each byte from 100 on. */
function tokenizerWith(tokens = {}) {
  return new Tokenizer({
    fileInfo: {
      metadata: {
        tokenizer: {
          ggml: { tokens: [...SPECIAL_TOKENS, "  "], token_type: [...Object.values(SPECIAL), 4] },
        },
      },
    },
    tokens,
    isEogToken: (id) => id === 0,
    tokenize: (text) =>
      text
        .split(/(<<\|im_end\|>>|<\|im_end\|>|<tool_call>|\[INST\])/)
        .flatMap((piece, index) => (index % 2 ? SPECIAL_TOKENS.indexOf(piece) : bytesOf(piece))),
    detokenize: (ids) => Buffer.from(ids.map((id) => id - 100)).toString(),
  });
}
const bytesOf = (text) => [...Buffer.from(text)].map((byte) => byte + 100);

test("whatever protected text holds, only the template's special tokens are special", () => {
  const tokenizer = tokenizerWith();
  const pieces = [...SPECIAL_TOKENS, "<", ">", "<|im_", "end|>", "  ", "é🦊", "$&"];
  let seed = 1;
  const next = () => {
    seed = (seed * 48271) % 2147483647;
    return pieces[seed % pieces.length];
  };
  for (let round = 0; round < 300; round++) {
    const text = Array.from({ length: 6 }, next).join("");
    expect(tokenizer.encode(`[INST]${tokenizer.special.protect(text)}[INST]`)).toEqual([
      2,
      ...bytesOf(text),
      2,
    ]);
  }
});

test("protects keys and nested values, and leaves other text alone", () => {
  const tokenizer = tokenizerWith();
  const data = { "[INST]": [{ text: "<tool_call>", count: 1, none: null }] };
  expect(tokenizer.encode(JSON.stringify(tokenizer.special.protect(data)))).toEqual(
    bytesOf(JSON.stringify(data)),
  );
  expect(tokenizer.special.protect("a  <b>")).toBe("a  <b>");
});

test("adds the opening token once, for a model that wants one", () => {
  const tokenizer = tokenizerWith({ bos: 2, shouldPrependBosToken: true });
  expect(tokenizer.encode("a")).toEqual([2, ...bytesOf("a")]);
  expect(tokenizer.encode("[INST]a")).toEqual([2, ...bytesOf("a")]);
});

test("never reports part of a character", () => {
  expect(bytesOf("a🦊é").map(tokenizerWith().decoder())).toEqual(["a", "", "", "", "🦊", "", "é"]);
});

test("a byte-level vocabulary is decoded as it is written, with the spaces before marks", () => {
  const tokens = ["a", "Ġ!==", "Ġ?", "Ċ", "Ġ.", "ðŁ", "¦Ĭ", "<é é>"];
  const ggml = { model: "gpt2", tokens, token_type: [1, 1, 1, 1, 1, 1, 1, 3] };
  const decode = new Tokenizer({
    fileInfo: { metadata: { tokenizer: { ggml } } },
    isEogToken: () => false,
  }).decoder();
  expect(tokens.map((_, token) => decode(token))).toEqual(["a", " !==", " ?", "\n", " .", "", "🦊", "<é é>"]);
});
