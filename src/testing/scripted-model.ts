import type { MaybePromise } from "../core/async.js";
import { VictorError } from "../core/errors.js";
import type { ReplyPart } from "../core/ports/message.js";
import type { Model, ModelCall, ModelRequest, Usage } from "../core/ports/model.js";

export interface ScriptedReply {
  text?: string;
  thinking?: string;
  /** `args` as a string is sent as it is, so it can be malformed. */
  calls?: readonly { name: string; args?: unknown; id?: string }[];
  finish?: "stop" | "length";
  usage?: Usage;
}

/** Text to answer with, a fuller reply, an error to throw, or a function that decides. */
export type ScriptLine =
  | string
  | ScriptedReply
  | Error
  | ((request: ModelRequest, call: ModelCall) => MaybePromise<string | ScriptedReply | Error>);

export interface ScriptedModel extends Model {
  /** Every request so far. */
  readonly requests: readonly ModelRequest[];
}

/**
 * A model for testing logic. A list is played in order, one line a request. A function answers every
 * request, so it suits tests that crash and resume: let it decide by `request.messages`.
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
