// What a history must be like for a model to take it. Rules that hold for all are in fit.ts.

export interface HistoryRules {
  /** The ids of calls that it takes. Any other is replaced by nine letters and digits. */
  callId?: RegExp;
  /** Whether the assistant must speak between a tool's result and the user's next message. */
  answersResults?: boolean;
  /** Whether its signed thinking is good only after the very prompt that it was written for. */
  bindsThinking?: boolean;
  /** Chat Completions: the assistant messages that must have the field for thinking, even empty. */
  needsThinking?: "with calls" | "always";
  /** Whether the first call of a reply must have a signature. */
  signsCalls?: boolean;
  /** Chat Completions: whether a file goes as a `document_url`. */
  documentsByUrl?: boolean;
}

/** OpenAI takes 40 characters, and Anthropic and Bedrock take only these. */
export const PLAIN_ID = /^[\w-]{1,40}$/;
export const MISTRAL_ID = /^[a-z\d]{9}$/i;

/** https://github.com/mistralai/mistral-common/blob/main/src/mistral_common/protocol/instruct/validator.py */
export const MISTRAL: HistoryRules = { callId: MISTRAL_ID, answersResults: true };

/** These come with a model, whoever serves it. */
const BY_NAME: [RegExp, HistoryRules][] = [
  [/(?:mis|mix|minis|magis|devs|codes|pix)tral/i, MISTRAL],
  // https://platform.claude.com/docs/build-with-claude/preserved-thinking
  [/claude/i, { callId: PLAIN_ID, bindsThinking: true }],
  // https://ai.google.dev/gemini-api/docs/thought-signatures
  [/gemini-(?![12]\b)/i, { signsCalls: true }],
  // https://platform.moonshot.ai/docs/guide/use-kimi-k2-thinking-model
  [/^kimi-k/, { needsThinking: "with calls" }],
  // https://api-docs.deepseek.com/guides/thinking_mode
  [/^deepseek-(?:reasoner|chat|flash|v[4-9])/, { needsThinking: "always" }],
];

/** Stands in for the signature of a call that another model made. */
export const UNSIGNED = "skip_thought_signature_validator";

export function rulesFor(id: string, ofVendor?: HistoryRules): HistoryRules {
  return { ...ofVendor, ...BY_NAME.find(([name]) => name.test(id))?.[1] };
}
