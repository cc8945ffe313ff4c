import { costOf } from "../agent/attempt.js";
import { getOrCreate } from "../get-or-create.js";
import type { Message } from "../ports/message.js";
import type { ModelRequest, Price } from "../ports/model.js";
import { type Amounts, type Balance, MEASURES } from "./account.js";

/** What a template or a vendor adds: to each message, and to a request that has tools. */
const FRAMING = { message: 16, tools: 800 };
const IMAGE_TOKENS = 5000;
/** What is reserved for a file that is given by its URL. */
const LINKED_FILE_TOKENS = 200_000;
/** A reply that may not have this many tokens is not worth asking for. */
const LEAST_OUTPUT_TOKENS = 16;

const bytesOf = (value: unknown) => new TextEncoder().encode(JSON.stringify(value) ?? "").length;
const bounds = /* @__PURE__ */ new WeakMap<Message, number>();

/** No tokenizer makes more tokens of a text than it has bytes. */
export function mostTokensOf(messages: readonly Message[]): number {
  const ofPart = (part: Message["parts"][number]) => {
    if (part.type === "image") return IMAGE_TOKENS;
    if (part.type === "file") return part.data?.length ?? LINKED_FILE_TOKENS;
    return bytesOf("text" in part ? part.text : part);
  };
  const ofMessage = ({ parts }: Message) =>
    parts.reduce((sum: number, part) => sum + ofPart(part), FRAMING.message);
  return messages.reduce((sum, message) => sum + getOrCreate(bounds, message, () => ofMessage(message)), 0);
}

export function mostInputTokens({ system, tools, output, messages }: ModelRequest): number {
  return (
    FRAMING.message +
    bytesOf(system) +
    bytesOf(output) +
    (tools.length && FRAMING.tools + bytesOf(tools)) +
    mostTokensOf(messages)
  );
}

/** The most that one call could take. */
export interface CallEstimate {
  inputTokens: number;
  outputTokens: number;
  ms: number;
  price?: Price;
}

export interface Granted {
  /** Cut down to what is left. */
  estimate: CallEstimate;
  amounts: Amounts;
  isFree: boolean;
}

export type Offer = Granted | { lacking: keyof Amounts };

/** What an account can still give a call. If that is not `isFree`, calls under way hold it, and may give it back. */
export function offerFor(
  wanted: CallEstimate,
  limits: Partial<Amounts>,
  { spent, held, grants }: Balance,
): Offer {
  const left = (measure: keyof Amounts) => (limits[measure] ?? Infinity) * (1 + grants) - spent[measure];
  const { inputTokens, price = { input: 0, output: 0 } } = wanted;
  const dearest = { ...price, input: Math.max(price.input, price.cacheWrite ?? 0) };
  const inputCost = costOf({ inputTokens, outputTokens: 0 }, dearest);

  const byCost = price.output
    ? ((left("cost") - inputCost) * 1e6) / price.output
    : inputCost && left("cost") < inputCost
      ? 0
      : Infinity;
  const room = {
    tokens: left("tokens") - inputTokens,
    cost: byCost,
    calls: left("calls") >= 1 ? Infinity : 0,
    ms: left("ms") > 0 ? Infinity : 0,
  };
  const lacking = MEASURES.find(
    (measure) => room[measure] < Math.min(LEAST_OUTPUT_TOKENS, wanted.outputTokens),
  );
  if (lacking) return { lacking };

  const estimate = {
    ...wanted,
    outputTokens: Math.floor(Math.min(wanted.outputTokens, room.tokens, room.cost)),
    ms: Math.min(wanted.ms, left("ms")),
  };
  const amounts = {
    tokens: inputTokens + estimate.outputTokens,
    cost: costOf(estimate, dearest),
    calls: 1,
    ms: limits.ms === undefined ? 0 : estimate.ms,
  };
  // With nothing held it must go ahead, although rounding may make its cost a crumb too high.
  const isFree =
    !held.calls ||
    MEASURES.every((measure) => !amounts[measure] || amounts[measure] <= left(measure) - held[measure]);
  return { estimate, amounts, isFree };
}
