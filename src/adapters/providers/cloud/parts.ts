import type { Json, JsonObject } from "../../../core/json.js";
import type { ReplyPart, ToolCallPart } from "../../../core/ports/message.js";
import type { ModelCall, Thinking } from "../../../core/ports/model.js";
import type { Owner } from "../history/own-data.js";
import { replyTooLarge } from "../http/json-lines.js";

const MAX_PARTS = 10_000;

interface Draft {
  type: ReplyPart["type"];
  /** A call's arguments, or the text. */
  text: string;
  id?: string;
  name?: string;
  data?: Record<string, Json | undefined>;
}

/** The parts of a reply as they grow, each under the key that its events name it by. */
export class Drafts {
  readonly #drafts = new Map<unknown, Draft>();

  constructor(
    private readonly owner: Owner,
    private readonly call: Pick<ModelCall, "onDelta" | "onCallDelta">,
  ) {}

  get size(): number {
    return this.#drafts.size;
  }

  get(key: unknown): Draft | undefined {
    return this.#drafts.get(key);
  }

  /** Adds text to a part, and begins the part if need be. */
  add(key: unknown, type: Draft["type"], text = ""): Draft {
    const draft = this.#drafts.get(key) ?? { type, text: "" };
    if (this.#drafts.set(key, draft).size > MAX_PARTS) throw replyTooLarge();
    draft.text += text;
    const { id = "", name = "" } = draft;
    if (text && draft.type === "tool_call") this.call.onCallDelta?.({ id, name, text });
    else if (text) this.call.onDelta(draft.type === "text" ? "content" : "thinking", text);
    return draft;
  }

  parts(): ReplyPart[] {
    const { provider, id: model } = this.owner;
    return [...this.#drafts.values()].flatMap(({ type, text, id = "", name = "", data }): ReplyPart[] => {
      const kept = data && { providerData: { [provider]: { model, ...data } } };
      if (type === "tool_call") return [{ type, id, name, arguments: text || "{}", ...kept }];
      return text || kept ? [{ type, text, ...kept }] : [];
    });
  }
}

export function inputOf(call: ToolCallPart): JsonObject {
  return JSON.parse(call.arguments);
}

export function effortOf(thinking: Exclude<Thinking, false>): "low" | "medium" | "high" {
  return thinking === true ? "medium" : thinking;
}

/** For models that take their effort as a number of tokens. */
export const THINKING_TOKENS = { low: 1024, medium: 4096, high: 16_384 };

/** Joins neighbours of one role and drops the empty, for vendors that insist on turns. */
export function alternating<Block>(
  turns: { role: string; blocks: Block[] }[],
): { role: string; blocks: Block[] }[] {
  const joined: typeof turns = [];
  for (const { role, blocks } of turns) {
    const last = joined.at(-1);
    if (last?.role === role) last.blocks.push(...blocks);
    else if (blocks.length) joined.push({ role, blocks: [...blocks] });
  }
  return joined;
}
