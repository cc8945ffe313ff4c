// Learns a model's markup from the replies that its template writes.

import { canonicalJson, tryParseJson } from "../../../core/json.js";
import { callsOf } from "../../../core/ports/message.js";
import { commonMarkup, HERMES } from "../text/common-markup.js";
import { type CallSyntax, type Markup, TAG } from "../text/markup.js";
import { hasTag, segmentsOf, triggerOf } from "../text/patterns.js";
import { ReplyReader } from "../text/reply-reader.js";
import type { ChatTemplate } from "./chat-template.js";
import { general, learnCalls } from "./learn-calls.js";
import { between, sharedEnd, sharedStart, withoutEnd, withoutStart } from "./pieces.js";
import { PROBE, probeCall, probeTools, type Reply } from "./probes.js";

const { thinking, text } = PROBE;
const [name] = PROBE.names;

export function learnMarkup(template: ChatTemplate): Markup {
  const written = (reply: Reply) => template.after([template.messageOf(reply)]);
  const calls = template.showsCalls ? [probeCall(0)] : [];
  const replies = [{ text }, { thinking, text }, { calls }, { thinking, calls }, { text, calls }].map(
    written,
  );
  const prompts = [true, false].map((thinking) => template.after([], { thinking, asks: true }));
  // What the template writes itself at the start of each reply.
  const header = sharedStart(
    ...[...replies, ...prompts].filter((own) => own && sharedStart(own, prompts[0])),
  );
  const [plain = "", thought = "", call = "", thoughtCall = "", textCall = ""] = replies.map((reply) =>
    reply.slice(header.length),
  );

  const [callAlone, afterThinking, afterText] = [
    between(call, "", name),
    between(thoughtCall, thinking, name),
    between(textCall, text, name),
  ];
  const beforeName = sharedEnd(callAlone, afterThinking, afterText);
  const thinks = thinkingIn(header, thought, thoughtCall, beforeName) ?? thinkingInPrompts(prompts, header);
  const withoutThinking = (piece = "") =>
    (thinks ?? []).reduce((rest, marker) => withoutStart(rest.trimStart(), marker), piece).trimStart();
  const open = withoutThinking(beforeName);

  const rest = template.showsCalls ? learnCalls((...calls) => written({ calls })) : undefined;
  // Text is ended before a call, and that may take markup of its own.
  const others = [afterText?.trimStart() ?? open].filter((other) => other !== open);
  const own: CallSyntax | undefined = rest && { opens: [general(open), ...others.map(general)], ...rest };
  const syntax = own ?? (template.showsTools ? callsInPrompt(template) : undefined);

  const beforeText = [between(plain, "", text), between(thought, thinking, text)];
  const beforeCall = [callAlone, afterThinking].map((piece = "") => withoutEnd(piece, open));
  const fillers = [...beforeText, ...beforeCall]
    .map(withoutThinking)
    .map((piece) => (hasTag(piece) ? piece.trim() : piece));
  const ending = between(plain, text)?.trim();
  return {
    thinking: thinks ? [thinks] : [],
    fillers: [...new Set(fillers)].filter(Boolean),
    endings: ending ? [ending] : [],
    calls: syntax ? [syntax] : [],
  };
}

/** Whether the markup reads back the calls that the template writes. Their form may be one that cannot be learnt. */
export function readsOwnCalls(template: ChatTemplate, markup: Markup): boolean {
  if (!template.showsCalls) return true;
  const call = probeCall(0);
  const written = template.after([template.messageOf({ calls: [call] })]);
  const lead = sharedStart(written, template.after([], { asks: true }));
  const reader = new ReplyReader({ tools: probeTools() }, () => {}, { markup });
  reader.push(written.slice(lead.length));
  const [read] = callsOf(reader.end());
  return (
    read?.name === call.name &&
    canonicalJson(tryParseJson(read.arguments) ?? null) === canonicalJson(call.args)
  );
}

/** Some templates keep thinking only before an answer, and some only before a call. */
function thinkingIn(
  header: string,
  thought: string,
  thoughtCall: string,
  beforeName: string,
): [string, string] | undefined {
  const open = between(thought, "", thinking) ?? between(thoughtCall, "", thinking);
  if (open === undefined) return undefined;
  const beforeCall = between(thoughtCall, thinking, name);
  const close = sharedStart(
    between(thought, thinking, text),
    beforeCall &&
      (withoutEnd(beforeCall, beforeName).trim()
        ? withoutEnd(beforeCall, beforeName)
        : leadingTag(beforeCall)),
  ).trim();
  return close ? [open.trim() || (segmentsOf(header).at(-1) as string), close] : undefined;
}

const leadingTag = (piece: string) =>
  piece.slice(0, piece.length - piece.trimStart().length) + triggerOf(piece);

/** A template that keeps no thinking may still open it for the model, or write it empty to switch it off. */
function thinkingInPrompts([on = "", off = ""]: string[], header: string): [string, string] | undefined {
  const emptied = /<(\w+)>\s*<\/\1>\s*$/.exec(off);
  const [, tag] = emptied ?? /<(\w+)>\s*$/.exec(on.slice(header.length)) ?? [];
  return tag ? [`<${tag}>`, `</${tag}>`] : undefined;
}

/** A template that writes no calls may still tell the model how to, by an example or by a tag. */
function callsInPrompt(template: ChatTemplate): CallSyntax {
  const prompt = template.probe([{ role: "user", content: PROBE.question }]);
  const example = new RegExp(String.raw`((?:${TAG})\s*)\{"name": .*"arguments": .*\}(\s*(?:${TAG}))`);
  const [, open, close] = example.exec(prompt) ?? [];
  if (open)
    return {
      ...HERMES,
      opens: [`${open}{"name": "`],
      next: `}${close}\n${open}{"name": "`,
      close: `}${close}`,
    };
  return (
    commonMarkup().calls.find(({ opens, fields }) => !fields && prompt.includes(triggerOf(opens[0]))) ??
    HERMES
  );
}
