// What a stream hears of a reply while it arrives.
import { parse } from "partial-json";
import type { Scope } from "../journal/scope.js";
import type { Json } from "../json.js";
import { callsOf, type ReplyPart, textOf } from "../ports/message.js";
import type { CallDelta } from "../ports/model.js";
import type { Session } from "./session.js";

/** Past this length a typed answer is read again only once it has grown by a share, so that the cost stays linear. */
const SHORT_ANSWER = 1000;
const GROWTH = 1 / 32;

/** The deltas of one try at a reply. */
export class Deltas {
  readonly texts = { content: "", thinking: "" };
  #hasStreamed = false;
  readonly #arguments = new Map<string, string>();
  #output = { length: 0, json: "" };

  constructor(
    private readonly scope: Scope,
    private readonly session: Session,
    readonly attempt: number,
  ) {}

  addText(type: "content" | "thinking", text: string): void {
    this.#hasStreamed = true;
    if (!text || this.scope.signal.aborted) return;
    this.texts[type] += text;
    this.scope.emit({ type, text, attempt: this.attempt });
    const { length } = this.texts.content;
    if (type === "content" && (length < SHORT_ANSWER || length > this.#output.length * (1 + GROWTH)))
      this.#tellOutput(this.texts.content);
  }

  /** A call whose id is missing or taken gets another when it is stored, and is told of then. */
  addCall({ id, name, text }: CallDelta): void {
    if (!id || !name || !text || this.session.callIds.has(id) || this.scope.signal.aborted) return;
    this.#arguments.set(id, (this.#arguments.get(id) ?? "") + text);
    this.scope.emit({ type: "tool_call_delta", id, name, text, attempt: this.attempt });
  }

  /** What came whole, such as from a cache, still reaches whoever follows the stream. */
  finish(parts: readonly ReplyPart[]): void {
    if (!this.#hasStreamed) {
      this.addText("thinking", textOf(parts, "thinking"));
      this.addText("content", textOf(parts));
    }
    this.#tellOutput(textOf(parts));
    for (const { id, name, arguments: whole } of callsOf(parts)) {
      const told = this.#arguments.get(id) ?? "";
      if (whole.startsWith(told)) this.addCall({ id, name, text: whole.slice(told.length) });
    }
  }

  #tellOutput(text: string): void {
    if (!this.session.turn.output || !this.scope.environment.listener) return;
    const json = partialJsonIn(text);
    if (json && json !== this.#output.json)
      this.scope.emit({ type: "partial_output", output: JSON.parse(json) as Json, attempt: this.attempt });
    this.#output = { length: text.length, json: json ?? this.#output.json };
  }
}

/** The object or list that a text has begun, closed. It may follow a fence or a sentence. */
function partialJsonIn(text: string): string | undefined {
  const start = text.search(/[{[]/);
  try {
    return start < 0 ? undefined : JSON.stringify(parse(text.slice(start)));
  } catch {
    return undefined;
  }
}
