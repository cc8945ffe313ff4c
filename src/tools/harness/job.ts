import { spacedJson } from "../../adapters/providers/text/spaced-json.js";
import type { TurnContext } from "../../core/agent/middleware.js";
import { readJson } from "../../core/agent/schema.js";
import { journalOf } from "../../core/journal/access.js";
import type { JsonObject } from "../../core/json.js";
import {
  callsOf,
  type Part,
  type ToolCallPart,
  type ToolResultPart,
  textOf,
} from "../../core/ports/message.js";
import { type ModelReply, type ModelRequest, type Usage, wrapModel } from "../../core/ports/model.js";

const ENTRY = "custom.harness";
/** A first try takes the likeliest tokens. A later one has to differ from it. */
const RETRY_TEMPERATURE = 0.7;

/** A small question to the model. */
export interface Question {
  system: string;
  /** The user's messages and the model's, in turns. */
  turns: readonly string[];
  maxTokens: number;
  isRetry?: boolean;
}

export type Call = [tool: string, args: object];
type Next = (request: ModelRequest, model: TurnContext["model"]) => Promise<ModelReply>;

/** Ends a step of the job, with these calls as the model's reply. */
export class CallsWanted {
  constructor(readonly parts: ToolCallPart[]) {}
}

/**
 * The harness's work since the agent's last answer. Its code runs from the top at every step, and gets again
 * from the journal what it asked and called before. So it reads as one program, and survives a pause or a crash.
 */
export class Job {
  /** The messages of the user that are still unanswered. There are several if one steered the turn. */
  readonly inputs: Part[][];
  /** What this step has spent. */
  readonly usages: Usage[] = [];
  readonly #earlier: unknown[];

  constructor(
    readonly turn: TurnContext,
    private readonly request: ModelRequest,
    private readonly next: Next,
  ) {
    const all = journalOf(turn)
      .entries(turn.path)
      .map(({ type, scope, data }) => ({
        type,
        scope,
        ...(data as unknown as { parts: Part[]; agent?: string }),
      }));
    const isOwn = (entry: (typeof all)[number], type: string) =>
      entry.type === type && entry.scope === turn.path;
    const since = all.slice(
      all.findLastIndex((entry) => isOwn(entry, "agent.reply") && !callsOf(entry.parts).length) + 1,
    );
    this.inputs = since.filter((entry) => isOwn(entry, "agent.input")).map(({ parts }) => parts);
    this.#earlier = since.flatMap((entry) =>
      entry.type === ENTRY && entry.agent === turn.path && "value" in entry ? [entry.value] : [],
    );
  }

  has(tool: string): boolean {
    return this.turn.tools.some(({ name }) => name === tool);
  }

  /** Runs `work` in one step only. Whatever looks at the files goes through this, since they change. */
  async once<T>(work: () => T | Promise<T>): Promise<T | null> {
    if (this.#earlier.length) return this.#earlier.shift() as T | null;
    const value = (await work()) ?? null;
    this.#write({ value });
    return value;
  }

  /** The model's reply, as text. */
  async ask(question: Question, output?: JsonObject): Promise<string> {
    const { system, turns, maxTokens, isRetry } = question;
    const text = await this.once(async () => {
      this.#write({ system, turns });
      const { model } = this.turn;
      const request: ModelRequest = {
        ...this.request,
        system,
        messages: turns.map((text, index) => ({
          role: index % 2 ? "assistant" : "user",
          parts: [{ type: "text", text }],
        })),
        tools: [],
        output,
        thinking: false,
        temperature: isRetry ? RETRY_TEMPERATURE : 0,
        // The replies copy lines, which a penalty would bend.
        ...(model.local && { presencePenalty: 0, repeatPenalty: 1 }),
        maxOutputTokens: Math.min(maxTokens, this.request.maxOutputTokens ?? maxTokens),
      };
      const silent = wrapModel(model, (sent, call) => model.generate(sent, { ...call, onDelta() {} }));
      const { parts, usage, finish } = await this.next(request, silent);
      this.usages.push(usage);
      if (finish === "denied") this.turn.stop("denied");
      return textOf(parts);
    });
    return text ?? "";
  }

  /** The model's reply as an object with these fields. A server that enforces no schema may give less. */
  async fill(question: Question, properties: Record<string, JsonObject>): Promise<JsonObject> {
    const schema = objectOf(properties);
    return Object(readJson(await this.ask(question, schema), schema).value);
  }

  /** The results of ordinary calls: stored, shown, and subject to policy and approval. */
  async callAll(calls: readonly Call[]): Promise<ToolResultPart[]> {
    const stem = await this.once(() => `harness_${crypto.randomUUID().slice(0, 8)}_`);
    const done = this.turn.messages.findLast(
      ({ role, parts }) => role === "tool" && parts[0]?.id === `${stem}0`,
    );
    if (done) return done.parts as ToolResultPart[];
    throw new CallsWanted(
      calls.map(([name, args], index) => ({
        type: "tool_call",
        id: `${stem}${index}`,
        name,
        arguments: spacedJson(args),
      })),
    );
  }

  async call(...call: Call): Promise<ToolResultPart> {
    return (await this.callAll([call]))[0] as ToolResultPart;
  }

  #write(data: object): void {
    journalOf(this.turn).write(ENTRY, { agent: this.turn.path, ...data });
  }
}

export const TEXT = { type: "string" };

export function objectOf(properties: Record<string, JsonObject>): JsonObject {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}
