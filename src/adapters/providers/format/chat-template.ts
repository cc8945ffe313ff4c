// A template, with the shape of messages that it takes. Templates drop what they have no place for, or throw.
import type { ToolSpec } from "../../../core/ports/model.js";
import { spacedJson } from "../text/spaced-json.js";
import { compileJinja } from "./jinja.js";
import { PROBE, probeCall, probeTools, type Reply } from "./probes.js";
import { strftime } from "./python.js";

export interface TemplateMessage {
  role: string;
  content: unknown;
  [field: string]: unknown;
}

export interface Settings {
  tools: readonly ToolSpec[];
  thinking: boolean | string;
  /** Whether the text ends where the model is to go on. */
  asks: boolean;
  date: Date;
}

type ThinkingShape = (thinking: string, text: string) => object;

const THINKING_SHAPES: ThinkingShape[] = [
  (thinking) => ({ reasoning_content: thinking }),
  (thinking) => ({ thinking }),
  (thinking) => ({ reasoning: thinking }),
  (thinking, text) => ({
    content: [{ type: "thinking", thinking }, ...(text ? [{ type: "text", text }] : [])],
  }),
];

const QUESTION = { role: "user", content: PROBE.question };

export const resultMessage = (id: string, name: string, content: string): TemplateMessage => ({
  role: "tool",
  tool_call_id: id,
  name,
  content,
});

export class ChatTemplate {
  readonly #render: ReturnType<typeof compileJinja>;
  readonly #tokens: { bos_token: string; eos_token: string };
  #argumentsAsText = false;
  #thinkingShape: ThinkingShape | undefined;

  readonly showsSystem: boolean;
  readonly showsTools: boolean;
  readonly showsCalls: boolean;
  readonly showsResults: boolean;
  readonly showsTwoCalls: boolean;
  /** Whether a reply with calls may have text, and whether it may have thinking beside that. */
  readonly takesTextWithCalls: boolean;
  readonly takesAllWithCalls: boolean;
  readonly takesUserAfterResult: boolean;

  constructor(source: string, bosToken = "", eosToken = "") {
    this.#render = compileJinja(source);
    this.#tokens = { bos_token: bosToken, eos_token: eosToken };
    const [first, second] = [probeCall(0), probeCall(1)];
    const { text, thinking } = PROBE;
    const shows = (word: string, reply: Reply) => this.after([this.messageOf(reply)]).includes(word);

    this.showsTools = this.probe([QUESTION]).includes(first.name);
    this.#argumentsAsText = !shows(PROBE.texts[0], { calls: [first] });
    this.showsCalls = [first.name, PROBE.texts[0]].every((word) => shows(word, { calls: [first] }));
    this.showsTwoCalls = shows(second.name, { calls: [first, second] });
    for (this.#thinkingShape of [...THINKING_SHAPES, undefined]) {
      const shown = [{ text }, { calls: [first] }].map((rest) =>
        this.after([this.messageOf({ thinking, ...rest })]),
      );
      // A template that knows no such shape may print it as it is.
      if (shown.some((own) => own.includes(thinking) && !/["']type["']/.test(own))) break;
    }
    const afterResult = (reply: Reply) =>
      this.after([this.messageOf(reply), resultMessage(first.id, first.name, PROBE.result)], {
        asks: true,
      }).split(PROBE.result)[1];
    // One template writes the text after the result, and then ends the turn that the model has to go on with.
    this.takesTextWithCalls =
      shows(first.name, { text, calls: [first] }) && !afterResult({ text, calls: [first] })?.includes(text);
    this.takesAllWithCalls = shows(first.name, { thinking, text, calls: [first] });

    const call = this.messageOf(this.showsCalls ? { calls: [first] } : { text });
    const exchange = [call, resultMessage(first.id, first.name, PROBE.result)];
    // One template writes it only into the last message, and only if that is the user's.
    const system = [{ role: "system", content: PROBE.system }, QUESTION];
    const prompts = [system, [...system, this.messageOf({ text })]].map((own) =>
      this.probe(own, { tools: [] }),
    );
    this.showsSystem = prompts.every((prompt) => prompt.includes(PROBE.system));
    this.showsResults = this.after(exchange, { asks: true }).includes(PROBE.result);
    this.takesUserAfterResult = !!this.after([...exchange, { role: "user", content: text }], { asks: true });
  }

  render(messages: readonly TemplateMessage[], { tools, thinking, asks, date }: Settings): string {
    const variables = {
      messages,
      tools: tools.length ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
      add_generation_prompt: asks,
      // Templates have their own names for the rest.
      functions: tools.length ? JSON.stringify(tools, null, 4) : "",
      datetime: strftime(date, "%b %d %Y"),
      enable_thinking: !!thinking,
      thinking: !!thinking,
      reasoning_effort: typeof thinking === "string" ? thinking : undefined,
      ...this.#tokens,
    };
    return this.#render(variables, date);
  }

  messageOf({ thinking, text = "", calls = [] }: Reply): TemplateMessage {
    const written = calls.map(({ id, name, args }) => ({
      id,
      type: "function",
      function: { name, arguments: this.#argumentsAsText ? spacedJson(args) : args },
    }));
    return {
      role: "assistant",
      content: text,
      ...(thinking && this.#thinkingShape?.(thinking, text)),
      ...(calls.length > 0 && { tool_calls: written }),
    };
  }

  /** The text for a made-up conversation, which is empty if the template refuses it. */
  probe(messages: readonly TemplateMessage[], settings?: Partial<Settings>): string {
    try {
      const usual = { tools: probeTools(), thinking: true, asks: false, date: new Date(0) };
      return this.render(messages, { ...usual, ...settings });
    } catch {
      return "";
    }
  }

  /** What is written after a question, when these messages follow it. */
  after(messages: readonly TemplateMessage[], settings?: Partial<Settings>): string {
    return this.probe([QUESTION, ...messages], settings).split(PROBE.question)[1] ?? "";
  }
}
