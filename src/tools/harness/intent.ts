const CHANGING_VERB =
  /(?:^|[.,:;?]\s+|\b(?:please|then|and|you|to)\s+)(?:add|append|change|correct|create|delete|edit|fix|insert|make|put|remove|rename|replace|save|set|turn|update|write)\b/i;
const PLAIN_QUESTION = /^(?:what|which|who|when|where|why|how|is|are|does|do|did)\b[^?]*\?$/i;
/** A longer request is mostly pasted material, whose words say nothing of what is wanted. */
const MAX_CHARS = 1000;

/** What a request in English plainly wants, if that is plain. */
export function intentOf(request: string): "answer" | "change" | undefined {
  const text = request.trim();
  if (text.length > MAX_CHARS) return undefined;
  if (PLAIN_QUESTION.test(text)) return "answer";
  return CHANGING_VERB.test(text) ? "change" : undefined;
}
