import type { Json } from "../../../core/json.js";
import type { ToolCallPart } from "../../../core/ports/message.js";
import type { CallDelta } from "../../../core/ports/model.js";
import { replyTooLarge } from "../http/json-lines.js";
import { leadingJson, toolCall, unquoted } from "../text/written-calls.js";

const MAX_CALLS = 1000;

interface FunctionFragment {
  name?: string | null;
  arguments?: unknown;
}

export interface CallFragment extends FunctionFragment {
  index?: number | null;
  id?: string | null;
  function?: FunctionFragment;
  /** Where Gemini puts the signature that it wants back. */
  extra_content?: Json;
}

export interface OpenCall {
  index: CallFragment["index"];
  id: string;
  name: string;
  args: string;
  extra_content?: Json;
}

/** Adds a fragment to its call. Servers omit, repeat and reuse indexes, ids and names, so none alone decides. */
export function addFragment(calls: OpenCall[], fragment: CallFragment): CallDelta {
  const { index, id } = fragment;
  const { name, arguments: args } = fragment.function ?? fragment;
  let call = calls.findLast((open) => (index == null ? !id || open.id === id : open.index === index));
  if (!name && !id) call ??= calls.at(-1);
  if (!call || (name && call.name && (name !== call.name || (id && call.id && id !== call.id)))) {
    call = { index, id: "", name: "", args: "" };
    if (calls.push(call) > MAX_CALLS) throw replyTooLarge();
  }
  call.id ||= id ?? "";
  call.extra_content ??= fragment.extra_content;
  call.name ||= name ?? "";
  const text = typeof args === "string" ? args : args ? JSON.stringify(args) : "";
  call.args += text;
  return { id: call.id, name: plainName(call.name), text };
}

/** Some servers leave the model's markup on the name, as in `functions.search<|channel|>commentary`. */
const plainName = (sent: string) => sent.replace(/^functions\.|(?<=.)\s*<\|.*/gs, "");

/** Arguments that are several objects were several calls, a call sent twice, or a call after a placeholder. */
export function closeCall({ id, name: sent, args }: OpenCall): ToolCallPart[] {
  const name = plainName(sent);
  const objects = new Set<string>();
  let rest = unquoted(args.trim());
  while (rest[0] === "{") {
    const object = leadingJson(rest);
    if (!object) break;
    objects.add(object);
    rest = rest.slice(object.length).trim();
  }
  objects.delete("{}");
  if (rest && args !== "null") return [toolCall(name, args, id)];
  return (objects.size ? [...objects] : [""]).map((object) => toolCall(name, object, id));
}
