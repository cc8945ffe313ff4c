// What the side panel shows of one model call, tool call or step.
import type { CallDetail, Detail } from "../../../src/core/inspect/detail.js";
import type { Message, Part } from "../../../src/core/ports/message.js";
import type { Usage } from "../../../src/core/ports/model.js";
import { type Child, h, visible } from "../dom.js";
import { nodeName } from "../picture.js";
import { forkFromCall, forkFromStep } from "./fork.js";
import { block, cachedShare, count, dollars, percent, time } from "./parts.js";

const section = (title: string, ...children: Child[]) => h("section", {}, h("h3", {}, title), ...children);
const folded = (title: string, isOpen: boolean, ...children: Child[]) =>
  h("details", { open: isOpen }, h("summary", {}, title), ...children);

function partOf(part: Part): HTMLElement {
  if (part.type === "text") return block(part.text);
  if (part.type === "thinking") return folded("Thinking", false, block(part.text));
  if (part.type === "tool_call")
    return h("div", {}, h("small", {}, `Calls ${visible(part.name)}`), block(part.arguments));
  if (part.type === "tool_result")
    return h(
      "div",
      {},
      h("small", {}, `${part.isError ? "Error" : "Result"} of ${visible(part.name)}`),
      block(part.text),
    );
  const name = `${part.name ?? part.type} (${part.mediaType})`;
  const isPicture = /^image\/(?:png|jpeg|gif|webp)$/.test(part.mediaType);
  return isPicture
    ? h("img", { src: `data:${part.mediaType};base64,${part.data}`, alt: name })
    : h("p", {}, `A file: ${visible(name)}`);
}

const messageOf = ({ role, parts }: Message) => h("div.message", {}, h("h4", {}, role), ...parts.map(partOf));

function cacheOf(usage: Usage, { prefixBreak }: CallDetail): HTMLElement {
  const share = cachedShare(usage);
  const { reason, before, after } = prefixBreak ?? {};
  return section(
    "Cache",
    share !== undefined && h("meter", { value: share, ariaLabel: "The share of the prompt that was cached" }),
    h(
      "p",
      {},
      share === undefined
        ? `The server did not say how many of the ${count(usage.inputTokens)} input tokens it had cached.`
        : `${count(usage.cachedTokens)} of ${count(usage.inputTokens)} input tokens came from the cache (${percent(share)}).`,
    ),
    reason && h("p.notice", {}, visible(reason)),
    before !== undefined &&
      h("div", {}, h("small", {}, "Before"), block(before), h("small", {}, "Now"), block(after)),
  );
}

function callOf(thread: string, position: number, call: CallDetail): Child[] {
  const { prompt, reply, knownMessages, isAltered } = call;
  const { system, tools, messages } = prompt;
  const facts = reply && [
    ["First token", time(reply.firstTokenMs)],
    ["In all, with retries", time(reply.durationMs)],
    ["Output tokens", count(reply.usage.outputTokens)],
    ["Cost", dollars(reply.usage.cost)],
    ["Finish", reply.finish],
  ];
  return [
    h("h2", {}, visible(reply?.model ?? prompt.model)),
    facts &&
      h("dl", {}, ...facts.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value)))),
    reply ? cacheOf(reply.usage, call) : section("Error", block(call.error)),
    section(
      "Prompt",
      isAltered &&
        h(
          "p.notice",
          {},
          "Middleware changed these messages before they were sent. Its version is not stored.",
        ),
      system && folded("System prompt", system.length < 1500, block(system)),
      tools.length > 0 &&
        folded(`Tools: ${visible(tools.map(({ name }) => name).join(", "))}`, false, block(tools)),
      knownMessages > 0 &&
        folded(
          `${count(knownMessages)} earlier messages`,
          false,
          ...messages.slice(0, knownMessages).map(messageOf),
        ),
      ...messages.slice(knownMessages).map(messageOf),
    ),
    reply && section("Reply", ...reply.parts.map(partOf)),
    forkFromCall(thread, position, call),
  ];
}

export function detailView(thread: string, position: number, detail: Detail): Child[] {
  if (detail.type === "call") return callOf(thread, position, detail);
  if (detail.type === "entry") return [h("h2", {}, visible(detail.entry.type)), block(detail.entry.data)];
  if (detail.type === "tool") {
    const { name, args, output, shown, isError } = detail;
    return [
      h("h2", {}, visible(name)),
      section("Arguments", block(args)),
      section(isError ? "Error" : "Result", block(output)),
      shown !== output &&
        shown !== JSON.stringify(output) &&
        section("What the model was shown", block(shown)),
    ];
  }
  const { step, ran, changes, state } = detail;
  const changed = changes.map(([operation, path, value]) =>
    h(
      "div",
      {},
      h("small", {}, `${visible(path.join("."))} ${operation === "set" ? "became" : "grew by"}`),
      block(value),
    ),
  );
  return [
    h("h2", {}, `Step ${step}: ${ran.map(nodeName).join(", ")}`),
    section("Changes", ...(changed.length ? changed : [h("p.soft", {}, "The state did not change.")])),
    state && folded("The whole state after this step", false, block(state)),
    state && forkFromStep(thread, position, state),
  ];
}
