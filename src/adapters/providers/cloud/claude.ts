// What Claude takes, by its name, on any of the clouds that serve it.

import { isPlainObject, type Json, type JsonObject } from "../../../core/json.js";
import { callsOf } from "../../../core/ports/message.js";
import type { ModelRequest } from "../../../core/ports/model.js";
import { type Owner, ownData } from "../history/own-data.js";
import { adaptSchema } from "../local/adapt-schema.js";
import { samplingFields, TOP_P } from "../sampling.js";
import { effortOf, THINKING_TOKENS } from "./parts.js";

const ANSWER_TOKENS = 8192;
/** Adaptive thinking has no budget of its own, and comes out of the limit for the whole reply. */
const ADAPTIVE_TOKENS = 64_000;
const LEAST_THINKING_TOKENS = 1024;

/** Such as 4.5. A name with no number is taken to be of a new model. */
function versionOf(id: string): number {
  const [, major = "9", minor = "0"] = /claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?/.exec(id) ?? [];
  return Number(`${major}.${minor}`);
}

export function claudeSettings(request: ModelRequest, owner: Owner, reasoning?: boolean) {
  const { messages, output, thinking, maxOutputTokens } = request;
  const version = versionOf(owner.id);
  // From version 5 it thinks unless told not to, and few can be told.
  // https://platform.claude.com/docs/en/build-with-claude/thinking/reference/configuration
  const thinksUnasked = version >= 5 && owner.id.includes("claude");
  const canStop = /haiku|(?:opus|sonnet)-5(?![-.]\d(?!\d))/.test(owner.id);
  const isStopped = thinksUnasked && canStop && thinking === false;
  const asked = thinking === false && thinksUnasked && !canStop ? "low" : thinking;
  const effort = (reasoning ?? version >= 3.7) && asked ? effortOf(asked) : undefined;
  const isAdaptive = !!effort && version >= 4.6;

  // Calls that another model made have no signed thinking before them, which a fixed budget would demand.
  const open = messages
    .slice(messages.findLastIndex(({ role }) => role === "user") + 1)
    .find(({ parts }) => callsOf(parts).length);
  const mayThink = !open || open.parts.some((part) => part.type === "thinking" && ownData(part, owner));
  const wanted = effort ? THINKING_TOKENS[effort] : 0;
  const mayThinkLong = owner.id.includes("claude") && (isAdaptive || (thinksUnasked && !isStopped));
  const maxTokens =
    maxOutputTokens ??
    (mayThinkLong ? ADAPTIVE_TOKENS : version < 3.5 ? ANSWER_TOKENS / 2 : ANSWER_TOKENS + wanted);
  const budget = Math.min(wanted, Math.floor(maxTokens * 0.75));
  const isBudgeted = !isAdaptive && mayThink && budget >= LEAST_THINKING_TOKENS;

  const sampling = samplingFields(owner.provider, request, { ...TOP_P, topK: "top_k" });
  return {
    maxTokens,
    thinking: isAdaptive
      ? // From 4.7 its thinking comes with no text, unless that is asked for.
        { type: "adaptive", display: thinking && version >= 4.7 ? "summarized" : undefined }
      : isBudgeted
        ? { type: "enabled", budget_tokens: budget }
        : isStopped
          ? { type: "disabled" }
          : undefined,
    effort: isAdaptive ? effort : undefined,
    sampling: isAdaptive || isBudgeted || version > 4.6 ? {} : sampling,
    schema: output && version >= 4.5 ? closedSchema(output) : undefined,
  };
}

/** Claude enforces only closed objects, with no bounds. A schema with an open one is left to the prompt and to validation. */
function closedSchema(schema: JsonObject): JsonObject | undefined {
  const accepted =
    /^(?:type|description|enum|const|items|properties|required|anyOf|allOf|additionalProperties)$/;
  let isOpen = false;
  const close = (node: Json | undefined): Json => {
    if (!isPlainObject(node)) return node as Json;
    const { type, properties, items, anyOf, allOf, additionalProperties: more } = node as JsonObject;
    isOpen ||=
      (type === "object" && (!properties || !!more)) || Array.isArray(items) || !(type ?? anyOf ?? allOf);
    const fields =
      properties &&
      Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, close(field)]));
    const each = (list: Json | undefined) => (list as Json[] | undefined)?.map(close);
    return {
      ...node,
      properties: fields,
      items: close(items),
      anyOf: each(anyOf),
      allOf: each(allOf),
      additionalProperties: properties && false,
    };
  };
  const closed = close(adaptSchema(schema, { accepts: (keyword) => accepted.test(keyword) }));
  return isOpen ? undefined : (closed as JsonObject);
}

/**
 * Which turns end in a cache breakpoint: the last, and the user's turn before it, where the previous request
 * ended. With one after the system prompt, that stays within the four that are allowed.
 */
export function isBreakpoint(index: number, { length }: readonly unknown[]): boolean {
  return index === length - 1 || index === length - 3;
}
