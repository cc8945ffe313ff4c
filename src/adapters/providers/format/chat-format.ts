import { invalidArgument, messageOf, VictorError } from "../../../core/errors.js";
import { checkOptions, checkSpelling } from "../../../core/options.js";
import type { Message, Part, ReplyPart, TextPart } from "../../../core/ports/message.js";
import type { ModelCall, ModelRequest, ToolSpec } from "../../../core/ports/model.js";
import { historyFitter } from "../history/fit.js";
import { MISTRAL_ID } from "../history/rules.js";
import { PROMPTED } from "../text/common-markup.js";
import { markersOf } from "../text/markers.js";
import type { CallSyntax, Markup } from "../text/markup.js";
import { promptedRequest } from "../text/prompted-request.js";
import { ReplyReader } from "../text/reply-reader.js";
import { ChatTemplate } from "./chat-template.js";
import { type Protect, templateHistory } from "./history.js";
import { learnMarkup, readsOwnCalls } from "./learn-markup.js";
import { between } from "./pieces.js";
import { PROBE } from "./probes.js";

/** The model's own tokens, which most templates take from its tokenizer. Each is empty by default. */
export interface ChatFormatOptions {
  /** The token that begins a text, such as `<s>`. */
  bosToken?: string;
  /** The token that ends a reply, such as `</s>`. */
  eosToken?: string;
  /** @internal Applied to everything that the template is given from the conversation. */
  protect?: Protect;
}

/** What a prompt is made from. A model's whole request will do. */
export interface PromptRequest extends Partial<ModelRequest> {
  readonly messages: readonly Message[];
  /**
   * The day that the prompt names, if its template names one. The default is when the format was made, so that
   * a prompt keeps its start at midnight.
   */
  readonly date?: Date;
}

/** Says how a reply is read. */
export interface ReadOptions {
  /** The prompt that the reply continues. It shows whether the reply begins with thinking. */
  prompt?: string;
  /** Is given the answer and the thinking as they arrive. */
  onDelta?: ModelCall["onDelta"];
}

/** How one model's prompts are written, and its replies read. */
export interface ChatFormat {
  /** Whether the template has tools, in a form that can be read. If not, they are described in the system prompt. */
  readonly hasTools: boolean;
  /** The prompt for the model's next reply. */
  render(request: PromptRequest): string;
  /** The thinking, text and calls of a reply. Its calls have no ids. */
  read(reply: string, tools?: readonly ToolSpec[], options?: ReadOptions): ReplyPart[];
  /** The same for a stream of text, or of its bytes. */
  read(
    reply: AsyncIterable<string | Uint8Array>,
    tools?: readonly ToolSpec[],
    options?: ReadOptions,
  ): Promise<ReplyPart[]>;
  /** @internal */
  readonly markup: Markup;
  /** @internal The form in which the model is expected to call. */
  readonly callSyntax: CallSyntax | undefined;
  /** @internal */
  reader(request: Pick<ModelRequest, "tools" | "output">, options: ReadOptions): ReplyReader;
}

const MAX_TEMPLATE_LENGTH = 1_000_000;

/** Learns from a model's Jinja chat template how that model writes its thinking and its calls. */
export function chatFormat(source: string, options: ChatFormatOptions = {}): ChatFormat {
  checkOptions("chatFormat()", options, ["bosToken", "eosToken", "protect"]);
  if (typeof source !== "string" || !/\{[{%]/.test(source) || source.length > MAX_TEMPLATE_LENGTH)
    throw invalidArgument(
      "chatFormat takes the text of a Jinja chat template, of up to a million characters.",
    );
  const { bosToken, eosToken, protect = (data) => data } = options;
  if ([bosToken, eosToken].some((token) => token !== undefined && typeof token !== "string"))
    throw invalidArgument('Give bosToken and eosToken as text, such as "<s>".');
  const template = explained(() => new ChatTemplate(source, bosToken, eosToken));
  const [learnt, madeAt] = [learnMarkup(template), new Date()];
  const hasTools = template.showsTools && readsOwnCalls(template, learnt);
  const markup = hasTools || !template.showsTools ? learnt : { ...learnt, calls: [] };
  // Mistral's templates take only such ids, and no other minds them.
  const fit = historyFitter({ callId: MISTRAL_ID, answersResults: !template.takesUserAfterResult });
  const thinkingAtEnd = (prompt: string) =>
    markersOf(markup).thinking.find(([open]) => prompt.trimEnd().endsWith(open));

  /** A grammar holds from the first token, which leaves no room for thinking or for markup before the answer. */
  function upToAnswer(prompt: string): string {
    const asked = template.after([], { thinking: false, asks: true });
    const answer = template.after([template.messageOf({ text: PROBE.text })], { thinking: false });
    const lead = (answer.startsWith(asked) && between(answer, asked, PROBE.text)) || "";
    const [, close] = thinkingAtEnd(prompt + lead) ?? [];
    return prompt + lead + (close ? `${close}\n\n` : "");
  }

  function render({ date = madeAt, ...given }: PromptRequest): string {
    checkSpelling("render()", Object.keys(given), ["system", "messages", "tools", "thinking", "output"]);
    checkRequest(given);
    if (!(date instanceof Date)) throw invalidArgument("Give date as a Date.");
    const whole = { ...given, tools: given.tools ?? [] };
    const request = fit(hasTools ? whole : promptedRequest(whole));
    const history = templateHistory(request, template, markup.calls[0], protect);
    const thinking = (!request.output && request.thinking) || false;
    const settings = { tools: protect(request.tools), thinking, asks: true, date };
    const prompt = explained(() => template.render(history, settings));
    return request.output ? upToAnswer(prompt) : prompt;
  }

  const reader: ChatFormat["reader"] = (request, { prompt = "", onDelta = () => {} }) =>
    new ReplyReader(request, onDelta, {
      markup,
      startsInThinking: !!thinkingAtEnd(prompt),
      prompted: !hasTools,
      fencedCalls: !hasTools,
    });

  function read(
    reply: string | AsyncIterable<string | Uint8Array>,
    tools: ToolSpec[] = [],
    more: ReadOptions = {},
  ) {
    checkOptions("read()", more, ["prompt", "onDelta"]);
    checkRequest({ messages: [], tools });
    const own = reader({ tools }, more);
    if (typeof reply !== "string" && !reply?.[Symbol.asyncIterator])
      throw invalidArgument("read takes a text, or a stream of text or bytes.");
    if (typeof reply !== "string") return readStream(reply, own);
    own.push(reply);
    return own.end();
  }

  const callSyntax = hasTools ? markup.calls[0] : PROMPTED;
  return { hasTools, markup, callSyntax, render, reader, read: read as ChatFormat["read"] };
}

/** For llama.cpp, which renders the prompt itself. A template that we cannot read then costs only its own markup. */
export function formatIfReadable(source: string | null | undefined): ChatFormat | undefined {
  try {
    return source ? chatFormat(source) : undefined;
  } catch {
    return undefined;
  }
}

async function readStream(
  stream: AsyncIterable<string | Uint8Array>,
  reader: ReplyReader,
): Promise<ReplyPart[]> {
  const decoder = new TextDecoder();
  for await (const piece of stream)
    reader.push(typeof piece === "string" ? piece : decoder.decode(piece, { stream: true }));
  reader.push(decoder.decode());
  return reader.end();
}

function checkRequest({ messages, tools = [] }: PromptRequest): void {
  if (!Array.isArray(messages) || !messages.every((message) => Array.isArray(message?.parts)))
    throw invalidArgument(
      'Give a list of messages, such as { role: "user", parts: [{ type: "text", text: "Hi" }] }.',
    );
  const lacksText = (part: Part) =>
    /^(?:text|thinking|tool_result)$/.test(part?.type) && typeof (part as TextPart).text !== "string";
  if (messages.some(({ parts }) => parts.some(lacksText)))
    throw invalidArgument("A part of the type text, thinking or tool_result needs `text`.");
  if (!Array.isArray(tools) || !tools.every((tool) => tool?.name && tool.parameters))
    throw invalidArgument(
      "Give each tool as { name, description, parameters }, where parameters is a JSON Schema.",
    );
}

function explained<T>(work: () => T): T {
  try {
    return work();
  } catch (cause) {
    const remedy = "Give another as `template`, or run this model on a server.";
    throw new VictorError("template_failed", `The chat template failed: ${messageOf(cause)}. ${remedy}`, {
      cause,
    });
  }
}
