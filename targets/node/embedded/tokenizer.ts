import { SEAM, SpecialTokens } from "../../../src/adapters/providers/engine/special-tokens.js";
import type { LlamaModel } from "./engine-types.js";

/** Text that is still broken after this many tokens will stay so. */
const MAX_PENDING_TOKENS = 16;

const NORMAL = 1;
/** A byte-level vocabulary writes these bytes as the characters from 256 on, and every other as itself. */
const UNPRINTABLE = Array.from({ length: 174 }, (_, byte) => byte).filter(
  (byte) => byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173,
);
const byteOf = (character: string) => UNPRINTABLE[character.charCodeAt(0) - 256] ?? character.charCodeAt(0);

/** Turns prompts into tokens, such that only a template can write a special token. */
export class Tokenizer {
  readonly #model: LlamaModel;
  readonly special: SpecialTokens;

  constructor(model: LlamaModel) {
    this.special = new SpecialTokens(model.fileInfo.metadata.tokenizer.ggml, (id) => model.isEogToken(id));
    this.#model = model;
  }

  /** The seams in protected text part its tokens, and are not read themselves. */
  encode(prompt: string): number[] {
    const tokens = prompt
      .split(SEAM)
      .flatMap((piece, index) => this.#model.tokenize(piece, true, index ? "trimLeadingSpace" : undefined));
    const { bos, shouldPrependBosToken } = this.#model.tokens;
    return shouldPrependBosToken && bos !== null && tokens[0] !== bos ? [bos, ...tokens] : tokens;
  }

  /** Returns a function from each next token to its text, which is empty while a character is incomplete. */
  decoder(): (token: number) => string {
    const { model, tokens, token_type: types = [] } = this.#model.fileInfo.metadata.tokenizer.ggml;
    // For these the engine would tidy the text, and drop the space of `a !== b`.
    if (model === "gpt2") {
      const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });
      return (token) => {
        const text = tokens[token] ?? "";
        const bytes =
          (types[token] ?? NORMAL) === NORMAL
            ? Uint8Array.from(text, byteOf)
            : new TextEncoder().encode(text);
        return utf8.decode(bytes, { stream: true });
      };
    }
    const decoded: number[] = [];
    let pending: number[] = [];
    return (token) => {
      pending.push(token);
      const text = this.#model.detokenize(pending, true, decoded);
      if (text.endsWith("\ufffd") && pending.length < MAX_PENDING_TOKENS) return "";
      decoded.push(...pending);
      pending = [];
      return text;
    };
  }
}
