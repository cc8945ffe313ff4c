import type { ReplyPart, ToolCallPart } from "../../../core/ports/message.js";
import type { ModelCall, ModelRequest, ToolSpec } from "../../../core/ports/model.js";
import { type Markers, markersOf } from "./markers.js";
import type { Markup } from "./markup.js";
import { readJsonCalls, toolCall, type WrittenCalls } from "./written-calls.js";

export interface ReplyOptions {
  /**
   * Set it if the model's template opens the think tag itself, so that a reply begins with thinking and only
   * closes the tag.
   */
  startsInThinking?: boolean;
  /** Set it to read a reply that is only a code fence around a call to an offered tool as that call. */
  fencedCalls?: boolean;
  /** @internal The prompt asked for calls as bare JSON, so one may begin any line. */
  prompted?: boolean;
  /** @internal What the model's template says of its replies. */
  markup?: Markup;
}

/**
 * Splits a reply that arrives as text into prose, thinking and calls. The result does not depend on how
 * the text was cut into deltas. Prose and thinking are reported as they come. From the first thing that
 * may be a call, the text waits for `end`.
 */
export class ReplyReader {
  readonly #tools: readonly ToolSpec[];
  readonly #onDelta: ModelCall["onDelta"];
  readonly #options: ReplyOptions;
  readonly #markers: Markers;
  readonly #calls: ToolCallPart[] = [];
  /** `header` and `args` are the two halves of a harmony message. */
  readonly #written = { content: "", thinking: "", header: "", args: "" };
  #channel: "content" | "thinking" | "header" | "args";
  #unread = "";
  #waitsForEnd = false;
  #isHarmony = false;
  #hasProse = false;
  /** Whether a tag of thinking has come, or a server has told the thinking apart. */
  #knowsThinking = false;
  #atLineStart = true;
  /** The backticks or tildes that opened the code we are in, where markers are only text. */
  #code = "";
  #inCodeBlock = false;

  constructor(
    request: Pick<ModelRequest, "tools" | "output">,
    onDelta: ModelCall["onDelta"],
    options: ReplyOptions = {},
  ) {
    this.#tools = request.output ? [] : request.tools;
    this.#onDelta = onDelta;
    this.#options = options;
    this.#markers = markersOf(options.markup);
    this.#channel = options.startsInThinking ? "thinking" : "content";
  }

  push(delta: string): void {
    if (!this.#unread && !this.#mayBeginWithName() && !this.#markers.mayBegin.test(delta)) {
      this.#write(delta);
      return;
    }
    this.#unread += delta;
    if (!this.#waitsForEnd) this.#read(false);
  }

  /** Takes thinking that the server has already told from the rest. */
  pushThinking(delta: string): void {
    this.#channel = "thinking";
    this.#write(delta);
    this.#channel = "content";
    this.#knowsThinking = true;
  }

  /** The text from the first thing that may be a call, or else nothing. */
  get heldText(): string {
    return this.#waitsForEnd ? this.#unread : "";
  }

  /** The reply's parts. Calls have no ids. */
  end(): ReplyPart[] {
    this.#read(true);
    this.#endMessage();
    const { content, thinking } = this.#written;
    const parts: ReplyPart[] = [];
    if (thinking.trim()) parts.push({ type: "thinking", text: thinking });
    if (this.#calls.length ? content.trim() : content) parts.push({ type: "text", text: content });
    return parts.concat(this.#calls);
  }

  #read(isEnd: boolean): void {
    let text = this.#unread;
    if (this.#mayBeginWithName()) {
      const isNamed = this.#tools.some(({ name }) => name.startsWith(text.slice(0, name.length)));
      if (isNamed && !isEnd) return;
      if (isNamed) text = this.#takeCalls("", text);
    }
    for (;;) {
      const { marker, index } = this.#markers.find(text, isEnd);
      this.#write(text.slice(0, index));
      text = text.slice(index);
      if (!marker) break;
      const [mayOpenCall, mayEnd] = [this.#mayOpenCall(marker), this.#markers.opensEnding.has(marker)];
      if (!isEnd && (mayOpenCall || mayEnd)) {
        this.#waitsForEnd = true;
        break;
      }
      if (mayEnd && this.#markers.isEnding(text)) text = "";
      else if (mayOpenCall) text = this.#takeCalls(marker, text);
      else {
        this.#follow(marker);
        text = text.slice(marker.length);
      }
    }
    this.#unread = text;
  }

  /** In some markup, a reply that calls a tool begins with nothing but its name. */
  #mayBeginWithName(): boolean {
    return !this.#hasProse && this.#markers.opensCall.has("") && this.#channel === "content";
  }

  #mayOpenCall(marker: string): boolean {
    if (!this.#tools.length || this.#channel !== "content" || this.#code) return false;
    if (marker === "{" || marker === "[") return this.#options.prompted ? this.#atLineStart : !this.#hasProse;
    if (marker === "```") return !!this.#options.fencedCalls && !this.#hasProse;
    return this.#markers.opensCall.has(marker);
  }

  /** Takes the calls that `text` begins with, or else writes its start as prose. Returns what is left. */
  #takeCalls(marker: string, text: string): string {
    const isFenced = marker === "```";
    const isBare = isFenced || marker === "{" || marker === "[";
    let found = this.#markers.readCalls(marker, text, this.#tools);
    if (isBare && (found.rest || !found.calls.length))
      found = readJsonCalls(isFenced ? text.replace(/^```\w*\s*/, "") : text);
    const rest = isFenced ? found.rest.replace(/^```\s*$/, "") : found.rest;
    if (found.calls.length && (!isBare || this.#meansCalls({ ...found, rest }, isFenced))) {
      for (const call of found.calls) this.#calls.push(call);
      return rest;
    }
    // What was scanned is not scanned again, which keeps the work linear.
    const length = isFenced ? marker.length : Math.max(marker.length, text.length - rest.length);
    this.#follow(marker);
    this.#write(text.slice(marker.length, length));
    return text.slice(length);
  }

  /**
   * Without a tag, JSON is a call only if it is the whole reply and names offered tools. Where the prompt
   * asked for that form, the form is the tag, so a model that invents a tool is told so.
   */
  #meansCalls({ calls, rest, looksLikeData, hasArguments }: WrittenCalls, isFenced: boolean): boolean {
    if (looksLikeData) return false;
    if (this.#options.prompted && hasArguments && !isFenced) return true;
    return !rest && calls.every(({ name }) => this.#tools.some((tool) => tool.name === name));
  }

  #follow(marker: string): void {
    const written = this.#written;
    const { opensThinking, closesThinking, fillers } = this.#markers;
    const isBeforeAnswer = !this.#hasProse && this.#channel !== "args";
    if (opensThinking.has(marker) && isBeforeAnswer) {
      this.#channel = "thinking";
    } else if (
      (closesThinking.has(marker) || (fillers.has(marker) && this.#channel !== "thinking")) &&
      isBeforeAnswer
    ) {
      this.#endMessage();
    } else if (closesThinking.has(marker) && this.#wasThinking()) {
      [written.thinking, written.content] = [written.content, ""];
      [this.#hasProse, this.#atLineStart] = [false, true];
    } else if (/^<\|(?:start|channel)\|/.test(marker) && (this.#isHarmony || !this.#hasProse)) {
      if (this.#channel !== "header") this.#endMessage();
      this.#isHarmony = true;
      this.#channel = "header";
    } else if (marker === "<|message|>" && this.#channel === "header") {
      const spoken = written.header.includes("analysis") ? "thinking" : "content";
      this.#channel = written.header.includes("to=") ? "args" : spoken;
    } else if (/^<\|(?:end|call|return)\|/.test(marker) && this.#isHarmony) {
      this.#endMessage();
    } else {
      if (this.#channel === "content") this.#followCode(marker);
      this.#write(marker);
    }
    this.#knowsThinking ||= opensThinking.has(marker) || closesThinking.has(marker);
    // A space keeps the words of a header apart.
    if (this.#channel === "header" && marker.startsWith("<")) written.header += " ";
  }

  /**
   * Whether the text so far was thinking, whose opening tag the template wrote. A tag that is only spoken of
   * stands in code, in JSON, after its opening tag, or after a quote or within a sentence.
   */
  #wasThinking(): boolean {
    if (this.#knowsThinking || this.#code || this.#calls.length || this.#channel !== "content") return false;
    const { content } = this.#written;
    return !/^\s*[{[]/.test(content) && !/(?:(?<![.!?]) |["'“‘(])$/.test(content.slice(-2));
  }

  #followCode(marker: string): void {
    if (marker === "\n") {
      this.#atLineStart = true;
      this.#inCodeBlock = this.#code.length > 2;
      if (!this.#inCodeBlock) this.#code = "";
    } else if (!this.#code) {
      if (/^[`~]/.test(marker)) this.#code = marker;
    } else if (
      this.#inCodeBlock ? this.#atLineStart && marker.startsWith(this.#code) : marker === this.#code
    ) {
      this.#code = "";
      this.#inCodeBlock = false;
    }
  }

  #endMessage(): void {
    const written = this.#written;
    const name = /to=(?:functions\.)?([\w.-]+)/.exec(written.header)?.[1];
    if (name && this.#channel === "args") this.#calls.push(toolCall(name, written.args));
    written.header = written.args = this.#code = "";
    this.#channel = "content";
  }

  #write(piece: string): void {
    const channel = this.#channel;
    // Templates put blank lines after a think tag.
    const text = this.#written[channel] ? piece : piece.replace(/^[\r\n]+/, "");
    if (!text) return;
    this.#written[channel] += text;
    if (channel === "content" && this.#atLineStart && text.trim()) {
      this.#atLineStart = false;
      this.#hasProse = true;
    }
    if (channel === "content" || channel === "thinking") this.#onDelta(channel, text);
  }
}
