import type { ReplyPart, ToolCallPart } from "../../../core/ports/message.js";
import type { ModelCall, ModelRequest, ToolSpec } from "../../../core/ports/model.js";
import { readJsonCalls, readTaggedCalls, toolCall, type WrittenCalls } from "./written-calls.js";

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
}

const MARKER =
  /[\n{]|`+|~{3,}|<function=|<\/?think(?:ing)?>|<\|?tool_calls?\|?>|<\|\w{1,10}\|>|\[(?:TOOL_CALLS\]|\/?THINK\]|(?=\s{0,8}\{))/g;
const MAY_HOLD_MARKER = /[\n{`~<[]/;
const UNFINISHED_MARKER = /(?:<[\w|/]{0,12}|\[[A-Z_/\s]{0,10}|`+|~+)$/;
const LONGEST_MARKER = 32;

/**
 * Splits a reply that arrives as text into prose, thinking and calls. The result does not depend on how
 * the text was cut into deltas. Prose and thinking are reported as they come. From the first thing that
 * may be a call, the text waits for `end`.
 */
export class ReplyReader {
  readonly #tools: readonly ToolSpec[];
  readonly #onDelta: ModelCall["onDelta"];
  readonly #options: ReplyOptions;
  readonly #calls: ToolCallPart[] = [];
  /** `header` and `args` are the two halves of a harmony message. */
  readonly #written = { content: "", thinking: "", header: "", args: "" };
  #channel: "content" | "thinking" | "header" | "args";
  #unread = "";
  #waitsForEnd = false;
  #isHarmony = false;
  #hasProse = false;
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
    this.#channel = options.startsInThinking ? "thinking" : "content";
  }

  push(delta: string): void {
    if (!this.#unread && !MAY_HOLD_MARKER.test(delta)) {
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
  }

  /** The reply's parts. Calls have no ids. */
  end(): ReplyPart[] {
    this.#read(true);
    this.#endMessage();
    const { content, thinking } = this.#written;
    const parts: ReplyPart[] = [];
    if (thinking.trim()) parts.push({ type: "thinking", text: thinking });
    if (content) parts.push({ type: "text", text: content });
    return parts.concat(this.#calls);
  }

  #read(isEnd: boolean): void {
    const kept = isEnd ? "" : (UNFINISHED_MARKER.exec(this.#unread.slice(-LONGEST_MARKER))?.[0] ?? "");
    let text = this.#unread.slice(0, this.#unread.length - kept.length);
    for (;;) {
      MARKER.lastIndex = 0;
      const { 0: marker, index } = MARKER.exec(text) ?? { 0: "", index: text.length };
      this.#write(text.slice(0, index));
      text = text.slice(index);
      if (!marker) break;
      if (!this.#mayOpenCall(marker)) {
        this.#follow(marker);
        text = text.slice(marker.length);
      } else if (isEnd) {
        text = this.#takeCalls(marker, text);
      } else {
        this.#waitsForEnd = true;
        break;
      }
    }
    this.#unread = text + kept;
  }

  #mayOpenCall(marker: string): boolean {
    if (!this.#tools.length || this.#channel !== "content" || this.#code) return false;
    if (marker === "{" || marker === "[") return this.#options.prompted ? this.#atLineStart : !this.#hasProse;
    if (marker === "```") return !!this.#options.fencedCalls && !this.#hasProse;
    return /tool_call|function|python_tag/i.test(marker);
  }

  /** Takes the calls that `text` begins with, or else writes its start as prose. Returns what is left. */
  #takeCalls(marker: string, text: string): string {
    const isFenced = marker === "```";
    const isTagged = !isFenced && marker.length > 1;
    const found = isTagged
      ? readTaggedCalls(text, this.#tools)
      : readJsonCalls(isFenced ? text.replace(/^```\w*\s*/, "") : text);
    const rest = isFenced ? found.rest.replace(/^```\s*$/, "") : found.rest;
    if (found.calls.length && (isTagged || this.#meansCalls({ ...found, rest }, isFenced))) {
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
    if (/^<\|(?:start|channel)/.test(marker) && (this.#isHarmony || !this.#hasProse)) {
      if (this.#channel !== "header") this.#endMessage();
      this.#isHarmony = true;
      this.#channel = "header";
    } else if (marker === "<|message|>" && this.#channel === "header") {
      const spoken = written.header.includes("analysis") ? "thinking" : "content";
      this.#channel = written.header.includes("to=") ? "args" : spoken;
    } else if (/^<\|(?:end|call|return)\|/.test(marker) && this.#isHarmony) {
      this.#endMessage();
    } else if (/^.think/i.test(marker) && !this.#hasProse && !this.#isHarmony) {
      this.#channel = "thinking";
    } else if (/^.\/think/i.test(marker) && !this.#hasProse && !this.#isHarmony) {
      this.#channel = "content";
    } else {
      if (this.#channel === "content") this.#followCode(marker);
      this.#write(marker);
    }
    // A space keeps the words of a header apart.
    if (this.#channel === "header") written.header += " ";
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
