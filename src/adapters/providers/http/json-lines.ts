import { VictorError } from "../../../core/errors.js";
import { tryParseJson } from "../../../core/json.js";

export const MAX_OBJECT_LENGTH = 16e6;
const SSE_FIELD = /^(data|error|event|id|retry|): ?/;

/**
 * Finds the JSON objects in a body. Servers send events, JSON Lines or one document whatever was asked for,
 * mix them, and leave out blank lines. A conforming event parser would drop all that without a word.
 */
export class JsonLines {
  /** Whether `[DONE]` was seen. */
  isDone = false;
  readonly #onObject: (object: object) => void;
  #line = "";
  /** The lines so far of an object that has several. */
  #object = "";

  constructor(onObject: (object: object) => void) {
    this.#onObject = onObject;
  }

  push(text: string): void {
    const lines = text.split("\n");
    lines[0] = this.#line + lines[0];
    this.#line = lines.pop() as string;
    for (const line of lines) if ((line || this.#object) && !this.isDone) this.#read(line.trim());
    if (this.#line.length + this.#object.length > MAX_OBJECT_LENGTH) throw replyTooLarge();
  }

  end(): void {
    this.push("\n\n");
  }

  #read(line: string): void {
    const [prefix = "", field = "data"] = SSE_FIELD.exec(line) ?? [];
    const data = line.slice(prefix.length);
    if (field === "error") this.#onObject({ error: tryParseJson(data) ?? data });
    if (field !== "data") return;
    if (data === "[DONE]") {
      this.isDone = true;
    } else if (this.#object && line) {
      this.#object += data;
      return;
    }

    const json = this.#object || data;
    if (!/^\[?\{/.test(json)) return;
    const object = tryParseJson(json);
    if (!object && this.#object) throw incompleteReply();
    this.#object = object ? "" : json;
    if (object) this.#onObject(object as object);
  }
}

export function incompleteReply(reason = "it was cut off"): VictorError {
  return new VictorError("incomplete_reply", `The reply is incomplete: ${reason}. Check the server's log.`, {
    retryable: true,
  });
}

export function replyTooLarge(): VictorError {
  return new VictorError("reply_too_large", "The reply is too large. Set maxOutputTokens.");
}
