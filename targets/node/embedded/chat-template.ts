import { Template } from "@huggingface/jinja";
import { replayedArguments } from "../../../src/adapters/providers/history/texts.js";
import { invalidArgument, messageOf, VictorError } from "../../../src/core/errors.js";
import { callsOf, type Message, textOf } from "../../../src/core/ports/message.js";
import type { ModelRequest } from "../../../src/core/ports/model.js";

interface TemplateMessage {
  role: string;
  content: string;
  [field: string]: unknown;
}

export interface TemplateOptions {
  bosToken: string;
  eosToken: string;
  /** Applied to everything that the template is given from the conversation. */
  protect<T>(data: T): T;
}

const PROBE = "probe_5f3a";
const QUESTION: Message = { role: "user", parts: [{ type: "text", text: "Hello" }] };

/** A model's own Jinja template, which writes a request in the form that the model was trained on. */
export class ChatTemplate {
  readonly #template: Template;
  readonly #options: TemplateOptions;
  readonly #hasSystemRole: boolean = true;
  readonly hasTools: boolean;

  constructor(source: string, options: TemplateOptions) {
    this.#template = explained(() => new Template(source));
    this.#options = options;
    this.#hasSystemRole = this.#showsProbe({ system: PROBE });
    const parameters = { type: "object", properties: {}, required: [] };
    this.hasTools = this.#showsProbe({ tools: [{ name: PROBE, description: "", parameters }] });
  }

  render({ system, messages, tools, thinking, output }: ModelRequest): string {
    const opening = system ? [{ role: this.#hasSystemRole ? "system" : "user", content: system }] : [];
    const conversation = this.#options.protect({
      messages: joinUserTurns([...opening, ...messages.flatMap(templateMessages)]),
      ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: "function", function: tool })) }),
    });
    const variables = {
      ...conversation,
      add_generation_prompt: true,
      // A grammar holds from the first token, which leaves no room to think.
      enable_thinking: Boolean(thinking) && !output,
      ...(typeof thinking === "string" && { reasoning_effort: thinking }),
      bos_token: this.#options.bosToken,
      eos_token: this.#options.eosToken,
    };
    return explained(() => this.#template.render(variables));
  }

  /** Templates drop what they have no place for, or throw. */
  #showsProbe(request: Partial<ModelRequest>): boolean {
    try {
      return this.render({ messages: [QUESTION], tools: [], ...request }).includes(PROBE);
    } catch {
      return false;
    }
  }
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

function templateMessages(message: Message): TemplateMessage[] {
  if (message.role === "tool") {
    return message.parts.map(({ id, name, text, isError }) => ({
      role: "tool",
      tool_call_id: shortId(id),
      name,
      content: isError ? `Error: ${text}` : text,
    }));
  }
  if (message.parts.some(({ type }) => type === "image" || type === "file")) {
    throw invalidArgument("The embedded model reads only text. Use a model server for images and files.");
  }
  const thinking = textOf(message.parts, "thinking");
  const calls = callsOf(message.parts).map((call) => ({
    id: shortId(call.id),
    type: "function",
    function: { name: call.name, arguments: JSON.parse(replayedArguments(call)) },
  }));
  return [
    {
      role: message.role,
      content: textOf(message.parts),
      ...(thinking && { reasoning_content: thinking }),
      ...(calls.length > 0 && { tool_calls: calls }),
    },
  ];
}

/** Mistral's templates take only ids of nine letters and digits. */
function shortId(id: string): string {
  return id
    .replace(/[^a-z\d]/gi, "0")
    .padStart(9, "0")
    .slice(-9);
}

/** Some templates insist that the user and the assistant alternate. */
function joinUserTurns(messages: TemplateMessage[]): TemplateMessage[] {
  const joined: TemplateMessage[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last?.role === "user" && message.role === "user") last.content += `\n\n${message.content}`;
    else joined.push(message);
  }
  return joined;
}
