import type { MaybePromise } from "../core/async.js";
import { VictorError } from "../core/errors.js";
import type { ReplyPart } from "../core/ports/message.js";
import type { Model, ModelCall, ModelRequest, Usage } from "../core/ports/model.js";

/** One reply of a `scriptedModel()`, for when it needs more than text, such as tool calls. */
export interface ScriptedReply {
  text?: string;
  thinking?: string;
  /** The tool calls that the reply makes. `args` as a string is sent as it is, so it can be malformed. */
  calls?: readonly { name: string; args?: unknown; id?: string }[];
  /** Give `length` to act as if a token limit cut the reply off. The default is `stop`. */
  finish?: "stop" | "length";
  /** The tokens that the reply reports. The default is zero. */
  usage?: Usage;
}

/**
 * What a `scriptedModel()` does with one request: a text to answer with, a fuller reply, an error to throw,
 * or a function that returns one of those.
 */
export type ScriptLine =
  | string
  | ScriptedReply
  | Error
  | ((request: ModelRequest, call: ModelCall) => MaybePromise<string | ScriptedReply | Error>);

/** The model that `scriptedModel()` returns. It keeps the requests that it got, for a test to check. */
export interface ScriptedModel extends Model {
  /** Every request so far. */
  readonly requests: readonly ModelRequest[];
}

/**
 * Makes a model that gives the replies you wrote, to test an agent's logic with no real model. A list is
 * played in order, one line for each request. A function answers every request, so it suits tests that crash
 * and resume: let it decide by `request.messages`.
 *
 * @example
 * ```ts
 * import { Agent, tool } from "victor-edge";
 * import { scriptedModel } from "victor-edge/testing";
 *
 * const clock = tool({ name: "clock", description: "Tells the time", execute: () => "12:00" });
 * const model = scriptedModel([{ calls: [{ name: "clock" }] }, "It is noon."]);
 * const { text } = await new Agent({ model, tools: [clock] }).run("What time is it?"); // "It is noon."
 * ```
 */
export function scriptedModel(
  script: readonly ScriptLine[] | Extract<ScriptLine, CallableFunction>,
): ScriptedModel {
  const requests: ModelRequest[] = [];
  return {
    provider: "scripted",
    id: "script",
    local: true,
    requests,
    async generate(request, call) {
      const line = typeof script === "function" ? script : script[requests.length];
      requests.push(request);
      if (line === undefined) {
        throw new VictorError(
          "script_ended",
          `The script has no line for request ${requests.length}. Add one.`,
        );
      }
      const said = typeof line === "function" ? await line(request, call) : line;
      if (said instanceof Error) throw said;
      const reply: ScriptedReply = typeof said === "string" ? { text: said } : said;
      const {
        text,
        thinking,
        calls = [],
        finish = "stop",
        usage = { inputTokens: 0, outputTokens: 0 },
      } = reply;

      const parts: ReplyPart[] = [];
      if (thinking) parts.push({ type: "thinking", text: thinking });
      if (text) parts.push({ type: "text", text });
      for (const word of wordsOf(thinking)) call.onDelta("thinking", word);
      for (const word of wordsOf(text)) call.onDelta("content", word);
      for (const { name, args = {}, id = "" } of calls) {
        parts.push({
          type: "tool_call",
          id,
          name,
          arguments: typeof args === "string" ? args : JSON.stringify(args),
        });
      }
      return { parts, finish, usage };
    },
  };
}

function wordsOf(text = ""): string[] {
  return text.match(/\S+\s*|\s+/g) ?? [];
}
