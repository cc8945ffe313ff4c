// How a reply ended, in the words of all protocols.
import { VictorError } from "../../../core/errors.js";
import { incompleteReply } from "./json-lines.js";

export const FILTERED = "A content filter blocked it. Reword the request.";

const WHOLE =
  /^(?:stop(?:.sequence|ped)?|end(?:_turn)?|eos(?:_token)?|completed?|tool.(?:calls?|use)|function_call|)$/i;
const CUT = /length|max_tokens|context_window|pause_turn|continuation/i;

/** A reason that is not known is a failure: DeepSeek's `insufficient_system_resource` ends half of an answer. */
export function finishOf(reason: string): "stop" | "length" {
  if (WHOLE.test(reason)) return "stop";
  if (CUT.test(reason)) return "length";
  if (/filter|sensitive|guardrail|safety|recitation|blocklist|prohibited|spii/i.test(reason))
    throw filtered(reason);
  if (reason === "refusal") throw declined();
  if (/malformed|unexpected_tool|schema_enforcement/i.test(reason))
    throw new VictorError(
      "invalid_call",
      `The model wrote something that its server could not read (${reason}).`,
      {
        retryable: true,
      },
    );
  throw incompleteReply(reason);
}

export function filtered(reason: string): VictorError {
  return new VictorError("content_filtered", `${FILTERED} (${reason})`);
}

export function declined(words = ""): VictorError {
  return new VictorError("model_refused", `The model refused the request. ${words.slice(0, 300)}`.trim());
}
