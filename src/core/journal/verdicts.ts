// What a policy leaves in a thread and on its stream.
import type { Json } from "../json.js";

export type Decision = "allow" | "deny" | "ask";
/** What a policy judges: an input, a call, its result or a reply. */
export type Stage = "request" | "toolCall" | "toolResult" | "response";

/** What one policy decided about one request, call, result or reply. It never holds their text. */
export interface Verdict {
  policy: string;
  stage: Stage;
  decision: Decision;
  /** What each rule said that did more than allow. */
  findings: Finding[];
  tool?: string;
  /** The id of the tool call. */
  callId?: string;
  /** What `onAsk` answered, if it did. The answer to a pause is an entry of its own. */
  answer?: { approved: boolean; reason?: string; by?: string };
}

export interface Finding {
  rule: string;
  decision: Decision;
  reason?: string;
  /** Whether the rule rewrote what it saw. */
  changed?: boolean;
}

/** What a person or a handler is asked. */
export type PolicyQuestion = {
  policy: string;
  stage: Stage;
  reason: string;
  /** The request, result or reply in question. For a call, the tool's preview if it has one. */
  preview?: string;
  tool?: string;
  args?: Json;
};
