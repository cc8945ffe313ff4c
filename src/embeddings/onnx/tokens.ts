import type { Tokenizer } from "@huggingface/tokenizers";

/** More characters than this for each token that the model reads need not be looked at. */
const CHARS_A_TOKEN = 16;
/** A reranker reads a long text in at most this many passages. */
const MAX_PASSAGES = 8;
/** The share of a passage that the next one repeats, so that no sentence is only seen cut in two. */
const OVERLAP = 1 / 8;

/** A text is unreadable if the model knows less than this share of the letters at its start. */
const [LEAST_READ, SAMPLE_CHARS] = [0.1, 400];

/** What a model reads in one run. */
export interface Tokens {
  ids: number[];
  /** For each token of a pair, which of the two texts it belongs to. */
  types?: number[];
}

const startOf = (text: string, tokens: number) =>
  text.replace(/\s{2,}/g, " ").slice(0, tokens * CHARS_A_TOKEN);

/** A text that is too long keeps its start, and the token that ends it. */
export function textTokens(tokenizer: Tokenizer, text: string, maxTokens: number): Tokens {
  const { ids } = tokenizer.encode(startOf(text, maxTokens));
  return { ids: ids.length > maxTokens ? [...ids.slice(0, maxTokens - 1), ...ids.slice(-1)] : ids };
}

const lettersIn = (text: string) => text.match(/\p{L}/gu)?.length ?? 0;

/** Whether the model has tokens for next to none of a text, as an English one has for Thai. All such texts look alike to it. */
export function isUnreadable(tokenizer: Tokenizer, text: string): boolean {
  const start = text.slice(0, SAMPLE_CHARS);
  if (!/[^\p{sc=Latin}\P{L}]/u.test(start)) return false;
  const isKnown = (token: string) =>
    token !== tokenizer.model?.unk_token && tokenizer.token_to_id(token) !== undefined;
  return lettersIn(tokenizer.tokenize(start).filter(isKnown).join("")) < lettersIn(start) * LEAST_READ;
}

/** The query joined to each passage of the text. A long query keeps its start, in half of the window. */
export function pairTokens(tokenizer: Tokenizer, query: string, text: string, maxTokens: number): Tokens[] {
  const tokenize = (whole: string, most: number) => tokenizer.tokenize(startOf(whole, most)).slice(0, most);
  const asked = tokenize(query, Math.floor(maxTokens / 2));

  function joinedTo(passage: string[]): Tokens {
    const pair = tokenizer.post_processor?.post_process(asked, passage, true);
    if (!pair) throw new Error("its tokenizer does not say how to join two texts");
    const ids = pair.tokens.map(
      (token: string) => tokenizer.token_to_id(token) ?? tokenizer.model?.unk_token_id ?? 0,
    );
    return { ids, types: pair.token_type_ids };
  }

  const room = Math.max(1, maxTokens - joinedTo([]).ids.length);
  const step = room - Math.floor(room * OVERLAP);
  const tokens = tokenize(text, room + step * (MAX_PASSAGES - 1));
  // The last passage ends with the text and is as long as the others, since a scrap would be judged badly.
  const last = Math.max(0, tokens.length - room);
  const pairs: Tokens[] = [];
  for (let start = 0; start < last; start += step) pairs.push(joinedTo(tokens.slice(start, start + room)));
  return [...pairs, joinedTo(tokens.slice(last))];
}
