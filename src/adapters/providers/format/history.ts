// A thread's messages, in the shape that one template takes.
import { invalidArgument } from "../../../core/errors.js";
import { callsOf, type Message, textOf } from "../../../core/ports/message.js";
import type { ModelRequest } from "../../../core/ports/model.js";
import type { CallSyntax } from "../text/markup.js";
import { spacedJson } from "../text/spaced-json.js";
import { type ChatTemplate, resultMessage, type TemplateMessage } from "./chat-template.js";
import type { Call, Reply } from "./probes.js";

export type Protect = <T>(data: T) => T;

/** The request must be fitted. `syntax` writes the calls that the template would drop. */
export function templateHistory(
  { system, messages }: ModelRequest,
  template: ChatTemplate,
  syntax: CallSyntax | undefined,
  protect: Protect,
): TemplateMessage[] {
  const history: TemplateMessage[] = [];
  const addUser = (content: string) => {
    const last = history.at(-1);
    if (last?.role === "user") last.content += `\n\n${content}`;
    else history.push({ role: "user", content });
  };
  const addReply = (reply: Reply) => history.push(template.messageOf(takenBy(template, syntax, reply)));
  if (system && template.showsSystem) history.push({ role: "system", content: protect(system) });
  else if (system) addUser(protect(system));

  /** Calls that wait for their results, where each must have a message of its own. */
  let waiting: Call[] = [];
  for (const message of messages) {
    if (message.role === "user") addUser(protect(userText(message)));
    else if (message.role === "assistant") {
      const reply = protect(replyIn(message));
      waiting = template.showsCalls && !template.showsTwoCalls ? reply.calls.splice(1) : [];
      addReply(reply);
    } else {
      for (const { id, name, text, isError } of protect(message.parts)) {
        const call = waiting.find((own) => own.id === id);
        if (call) addReply({ calls: [call] });
        const content = isError ? `Error: ${text}` : text;
        if (template.showsResults) history.push(resultMessage(id, name, content));
        else addUser(content);
      }
    }
  }
  return history;
}

function userText({ parts }: Message): string {
  if (parts.some(({ type }) => type === "image" || type === "file"))
    throw invalidArgument("A chat template reads only text. Use a model server for images and files.");
  return textOf(parts);
}

function replyIn({ parts }: Message) {
  const calls = callsOf(parts).map(
    ({ id, name, arguments: json }): Call => ({ id, name, args: JSON.parse(json) }),
  );
  return { thinking: textOf(parts, "thinking"), text: textOf(parts), calls };
}

function takenBy(template: ChatTemplate, syntax: CallSyntax | undefined, reply: Reply): Reply {
  const { thinking, text = "", calls = [] } = reply;
  if (!calls.length) return reply;
  if (!template.showsCalls && syntax) {
    const written = calls.map(({ name, args }) => name + syntax.afterName + spacedJson(args));
    const [open] = syntax.opens;
    const all = open + written.join(syntax.next ?? syntax.close + open) + syntax.close;
    return { thinking, text: [text.trimEnd(), all].filter(Boolean).join("\n") };
  }
  if (template.takesTextWithCalls && (template.takesAllWithCalls || !thinking)) return reply;
  return { thinking: [thinking, text].filter(Boolean).join("\n\n"), calls };
}
