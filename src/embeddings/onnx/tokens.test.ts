import { Tokenizer } from "@huggingface/tokenizers";
import { expect, test } from "vitest";
import { seeded } from "../../core/random.fixture.js";
import { TINY_TOKENIZER } from "./tiny-model.fixture.js";
import { pairTokens } from "./tokens.js";

const [CLS, SEP] = [1, 2];
const numbers = (from, count) => Array.from({ length: count }, (_, at) => from + at);
// Each word is a number, and its own id.
const vocab = {
  "[UNK]": 0,
  "[CLS]": CLS,
  "[SEP]": SEP,
  ...Object.fromEntries(numbers(3, 997).map((id) => [id, id])),
};
const tokenizer = new Tokenizer({ ...TINY_TOKENIZER, model: { ...TINY_TOKENIZER.model, vocab } }, {});

test("each pair fits the window and has the query's start, and together they hold the text's start with no gap", () => {
  const random = seeded(3);
  const below = (limit) => Math.floor(random.next() * limit);
  for (let round = 0; round < 300; round++) {
    const [maxTokens, query, text] = [8 + below(60), numbers(3, below(60)), numbers(100, below(400))];
    const pairs = pairTokens(tokenizer, query.join(" "), text.join(" "), maxTokens);
    const head = [CLS, ...query.slice(0, Math.floor(maxTokens / 2)), SEP];
    for (const { ids, types } of pairs) {
      expect(ids.length).toBe(Math.min(maxTokens, head.length + text.length + 1));
      expect([...ids.slice(0, head.length), ids.at(-1)]).toEqual([...head, SEP]);
      expect(types).toEqual(ids.map((_, at) => (at < head.length ? 0 : 1)));
    }
    const read = [...new Set(pairs.flatMap(({ ids }) => ids.slice(head.length, -1)))];
    expect(read).toEqual(pairs.length < 8 ? text : text.slice(0, read.length));
    expect(pairs.length).toBeLessThanOrEqual(8);
  }
});
