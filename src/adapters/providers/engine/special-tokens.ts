import escapeRegExp from "escape-string-regexp";
import { isPlainObject } from "../../../core/json.js";

/** A noncharacter, which Unicode keeps for a program's own use. No token spans it. */
export const SEAM = "\ufdd0";
const TOKEN_TYPE = { unknown: 2, control: 3, userDefined: 4 };

/** A GGUF file's metadata ends within this many bytes. Most of it is the vocabulary. */
export const METADATA_BYTES = 32 * 2 ** 20;

/** A model's tokens and their types, by id, as its GGUF file lists them. */
export interface Vocabulary {
  tokens: string[];
  token_type?: number[];
}

/** The tokens of a model that only its template may write. */
export class SpecialTokens {
  /** Those that may stand within a reply, such as `<tool_call>`. */
  readonly marks: string[] = [];
  readonly #ends: string[] = [];
  readonly #start: RegExp;

  constructor({ tokens, token_type: types = [] }: Vocabulary, endsReply: (id: number) => boolean) {
    tokens.forEach((token, id) => {
      // User-defined tokens are markers such as <tool_call> in some models, and runs of spaces in others.
      const isSpecial =
        types[id] === TOKEN_TYPE.userDefined
          ? /^[<[]./.test(token)
          : token && (types[id] === TOKEN_TYPE.control || types[id] === TOKEN_TYPE.unknown);
      if (isSpecial) (endsReply(id) ? this.#ends : this.marks).push(token);
    });
    const patterns = [...this.marks, ...this.#ends].map((token) => escapeRegExp(token));
    this.#start = new RegExp(`(?=${patterns.join("|") || SEAM}).`, "gsu");
  }

  /** A copy of JSON data with a seam inside each special token, so that it is read as plain text. */
  protect<T>(data: T): T {
    if (typeof data === "string") return data.replace(this.#start, `$&${SEAM}`) as T;
    if (Array.isArray(data)) return data.map((item) => this.protect(item)) as T;
    return isPlainObject(data) ? (Object.fromEntries(this.protect(Object.entries(data))) as T) : data;
  }

  /** The text before the first token that would end a reply. */
  beforeEnd(text: string): string {
    return this.#ends.reduce((rest, end) => rest.split(end)[0] as string, text);
  }
}
