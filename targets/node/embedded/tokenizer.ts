import escapeRegExp from "escape-string-regexp";
import { isPlainObject } from "../../../src/core/json.js";
import type { LlamaModel } from "./engine-types.js";

/** A noncharacter, which Unicode keeps for a program's own use. No token spans it. */
const SEAM = "\ufdd0";
const TOKEN_TYPE = { unknown: 2, control: 3, userDefined: 4 };
/** Text that is still broken after this many tokens will stay so. */
const MAX_PENDING_TOKENS = 16;

/** Turns prompts into tokens, such that only a template can write a special token. */
export class Tokenizer {
  readonly #model: LlamaModel;
  readonly #specialTokenStart: RegExp;

  constructor(model: LlamaModel) {
    const { tokens, token_type: types = [] } = model.fileInfo.metadata.tokenizer.ggml;
    // User-defined tokens are markers such as <tool_call> in some models, and runs of spaces in others.
    const special = tokens.filter((token, id) =>
      types[id] === TOKEN_TYPE.userDefined
        ? /^[<[]./.test(token)
        : token && (types[id] === TOKEN_TYPE.control || types[id] === TOKEN_TYPE.unknown),
    );
    const patterns = special.map((token) => escapeRegExp(token));
    this.#specialTokenStart = new RegExp(`(?=${patterns.join("|") || SEAM}).`, "gsu");
    this.#model = model;
  }

  /** A copy of JSON data with a seam inside each special token, which `encode` then reads as plain text. */
  protect<T>(data: T): T {
    if (typeof data === "string") return data.replace(this.#specialTokenStart, `$&${SEAM}`) as T;
    if (Array.isArray(data)) return data.map((item) => this.protect(item)) as T;
    return isPlainObject(data) ? (Object.fromEntries(this.protect(Object.entries(data))) as T) : data;
  }

  encode(prompt: string): number[] {
    const tokens = prompt
      .split(SEAM)
      .flatMap((piece, index) => this.#model.tokenize(piece, true, index ? "trimLeadingSpace" : undefined));
    const { bos, shouldPrependBosToken } = this.#model.tokens;
    return shouldPrependBosToken && bos !== null && tokens[0] !== bos ? [bos, ...tokens] : tokens;
  }

  /** The text before the first token that would end a reply. */
  beforeEnd(text: string): string {
    const end = this.#model.tokenize(text, true).find((token) => this.#model.isEogToken(token));
    return end === undefined ? text : (text.split(this.#model.detokenize([end], true))[0] as string);
  }

  /** Returns a function from each next token to its text, which is empty while a character is incomplete. */
  decoder(): (token: number) => string {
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
