import * as v from "valibot";
import { localOnlyError } from "../core/agent/attempt.js";
import { sizeOfTools } from "../core/agent/compaction/size.js";
import type { Middleware, TurnContext } from "../core/agent/middleware.js";
import { readArguments } from "../core/agent/schema.js";
import { tool } from "../core/agent/tool.js";
import { checkCounts, invalidArgument } from "../core/errors.js";
import { getOrCreate } from "../core/get-or-create.js";
import { isPlainObject } from "../core/json.js";
import { checkOptions } from "../core/options.js";
import type { Embedder } from "../core/ports/embedder.js";
import { type Message, type ReplyPart, type ToolCallPart, textOf } from "../core/ports/message.js";
import type { ToolSpec } from "../core/ports/model.js";
import { openIndex, type SearchIndex } from "./search/search-index.js";

const FOUND_AT_ONCE = 3;

/** Says how `selectTools()` chooses tools, and how much of the prompt they may take. */
export interface SelectToolsOptions {
  /** Compares the input with the tools' names and descriptions. */
  embedder: Embedder;
  /** About how many tokens the tools may take in the prompt. The default is 1,000. */
  maxTokens?: number;
  /** The names of tools that are offered whatever is asked. They count towards `maxTokens`. */
  always?: readonly string[];
}

const findTools = /* @__PURE__ */ tool({
  name: "find_tools",
  description: "Search for more tools, when none of these fits.",
  input: /* @__PURE__ */ v.object({ task: /* @__PURE__ */ v.string() }),
  effects: ["read"],
  execute: (): unknown => [],
});

/** Many servers let a model call only the tools in its prompt, and adding one there would reset the cache. */
const useTool = /* @__PURE__ */ tool({
  name: "use_tool",
  description: "Call a tool that find_tools found.",
  input: /* @__PURE__ */ v.object({
    name: /* @__PURE__ */ v.string(),
    arguments: /* @__PURE__ */ v.record(/* @__PURE__ */ v.string(), /* @__PURE__ */ v.unknown()),
  }),
  effects: ["read"],
  execute: () => Promise.reject(new Error("Name a tool that find_tools found.")),
});

const isOwn = ({ name }: { name: string }) => name === findTools.name || name === useTool.name;

/**
 * Middleware for an agent with many tools. It offers a thread only the tools that suit its first input, up to
 * a budget of tokens. The model finds the others with `find_tools`, and their calls are stored, approved and
 * checked under their own names.
 */
export function selectTools(options: SelectToolsOptions): Middleware {
  checkOptions("selectTools()", options, ["embedder", "maxTokens", "always"]);
  const { embedder, maxTokens = 1000, always = [] } = options ?? {};
  if (!embedder?.embed) throw invalidArgument("selectTools needs an embedder, such as onnxEmbedder().");
  checkCounts(1, { maxTokens });
  // Only a finished index is shared between runs: on Workers, one request may not wait for another's I/O.
  const indexes = new WeakMap<readonly ToolSpec[], SearchIndex>();

  async function ranked({ tools, signal, isLocalOnly }: TurnContext, text: string): Promise<ToolSpec[]> {
    if (isLocalOnly() && !embedder.local) throw localOnlyError(embedder.id);
    let index = indexes.get(tools);
    if (!index) {
      index = await openIndex({ embedder });
      const entries = tools
        .filter((spec) => !isOwn(spec))
        .map(({ name, description }) => ({
          id: name,
          text: `${name.replace(/[_-]/g, " ")}: ${description}`,
        }));
      await index.add(entries, { signal });
      indexes.set(tools, index);
    }
    const hits = await index.search({ text, k: tools.length, mode: "vector", signal });
    return hits.flatMap(({ id }) => tools.filter(({ name }) => name === id));
  }

  /** The names to offer. They are stored, so a thread keeps them. */
  async function selection(turn: TurnContext): Promise<string[]> {
    const [state, key] = [turn.state("conversation"), `victor.tools:${turn.path}`];
    const stored = await state.get<string[]>(key);
    if (stored) return stored;
    const unknown = always.find((name) => !turn.tools.some((spec) => spec.name === name));
    if (unknown)
      throw invalidArgument(`selectTools is to offer "${unknown}" always, but the agent has no such tool.`);

    let chosen = turn.tools.filter((spec) => !isOwn(spec));
    if (sizeOfTools(chosen) > maxTokens) {
      chosen = turn.tools.filter((spec) => isOwn(spec) || always.includes(spec.name));
      let room = maxTokens - sizeOfTools(chosen);
      for (const spec of await ranked(turn, textOf(turn.messages[turn.inputAt]?.parts ?? []))) {
        if (always.includes(spec.name)) continue;
        room -= sizeOfTools([spec]);
        if (room < 0) break;
        chosen.push(spec);
      }
    }
    const names = chosen.map(({ name }) => name);
    await state.set(key, names);
    return names;
  }

  const offers = new WeakMap<readonly string[], ToolSpec[]>();
  const sentAs = new WeakMap<Message, Message>();
  return {
    tools: [findTools, useTool],
    async model(request, turn, next) {
      const names = await selection(turn);
      // Where everything fitted, everything is offered, also a tool that was added since.
      const isPartial = names.includes(useTool.name);
      const tools = getOrCreate(offers, names, () =>
        request.tools.filter((spec) => (isPartial ? names.includes(spec.name) : !isOwn(spec))),
      );
      if (!isPartial) return next({ ...request, tools });

      const messages = request.messages.map((message) =>
        getOrCreate(sentAs, message, () => wrapped(message, names)),
      );
      const reply = await next({ ...request, tools, messages });
      return {
        ...reply,
        parts: reply.parts.map((part) => (part.type === "tool_call" ? unwrapped(part, tools) : part)),
      };
    },
    tool(call, turn, next) {
      if (call.tool !== findTools) return next(call);
      const execute = async ({ task }: { task: string }) =>
        (await ranked(turn, task)).slice(0, FOUND_AT_ONCE);
      return next({ ...call, tool: { ...findTools, execute } });
    },
  };
}

/** The call that a `use_tool` call stands for. */
function unwrapped(call: ToolCallPart, tools: readonly ToolSpec[]): ReplyPart {
  const { value } = call.name === useTool.name ? readArguments(call, tools) : { value: undefined };
  if (!isPlainObject(value) || typeof value.name !== "string") return call;
  return { ...call, name: value.name, arguments: JSON.stringify(value.arguments ?? {}) };
}

/** A message as the model knows it, with `use_tool` for each tool that is not offered. */
function wrapped(message: Message, offered: readonly string[]): Message {
  const isHidden = (part: Message["parts"][number]) => "id" in part && !offered.includes(part.name);
  if (!message.parts.some(isHidden)) return message;
  const parts = message.parts.map((part) => {
    if (!isHidden(part)) return part;
    if (part.type !== "tool_call") return { ...part, name: useTool.name };
    return {
      ...part,
      name: useTool.name,
      arguments: `{"name": ${JSON.stringify(part.name)}, "arguments": ${part.arguments}}`,
    };
  });
  return { ...message, parts } as Message;
}
