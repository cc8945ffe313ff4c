import escapeRegExp from "escape-string-regexp";
import { checkCounts, invalidArgument } from "../../errors.js";
import type { Stage } from "../../journal/verdicts.js";
import { isPlainObject, type Json } from "../../json.js";
import { checkChoice, checkOptions } from "../../options.js";
import { ASK, DENY, type Rule } from "../rule.js";
import { holdBack, replaced, spansIn } from "./matches.js";

/**
 * What `redact()` and `blockPattern()` look for: a regular expression, or a text that matches literally in
 * any letter case.
 */
export type Pattern = string | RegExp;

/** The options that `redact()` and `blockPattern()` share. */
export interface PatternOptions {
  /** The stages at which the rule looks for the patterns. */
  on?: readonly Stage[];
  /**
   * How far a stream runs behind the model, so that a match that is split between chunks is never shown.
   * It must cover the longest text that becomes a match only with its last character. The default is 100.
   */
  holdChars?: number;
}

const STAGES: readonly Stage[] = ["request", "toolCall", "toolResult", "response"];
const HOLD_CHARS = 100;

/**
 * A policy rule that replaces each match of the patterns with `replacement`, by default "[REDACTED]". Unless
 * `on` says otherwise, it changes inputs, tool results and replies, but not a call's arguments.
 */
export function redact(
  patterns: Pattern | readonly Pattern[],
  options: PatternOptions & { replacement?: string } = {},
): Rule {
  checkOptions("redact()", options, ["replacement", "on", "holdChars"]);
  const { replacement = "[REDACTED]" } = options;
  const { regexes, holdChars } = compile(patterns, options);
  const clean = (text: string) => replaced(text, spansIn(text, regexes), replacement);
  // A model is shown a result as JSON, where a match may span a key and its value. Then it stays that text.
  const cleanResult = (result: unknown) => {
    const value = mapTexts(result, clean);
    const written = asJsonText(value);
    return clean(written) === written ? value : clean(written);
  };
  return onlyOn(options.on ?? ["request", "toolResult", "response"], {
    name: "redact",
    request: ({ text }) => ({ text: clean(text) }),
    toolCall: ({ args }) => ({ args: mapTexts(args, clean) as Json }),
    toolResult: ({ output, shown }) => ({ output: cleanResult(output), shown: cleanResult(shown) }),
    response: ({ text }) => ({ text: clean(text) }),
    stream: () => holdBack(regexes, holdChars, replacement),
  });
}

/**
 * A policy rule that denies any input, call, result or reply that matches a pattern. With `decision: "ask"`,
 * it asks a person instead.
 */
export function blockPattern(
  patterns: Pattern | readonly Pattern[],
  options: PatternOptions & { decision?: "deny" | "ask"; reason?: string } = {},
): Rule {
  checkOptions("blockPattern()", options, ["decision", "reason", "on", "holdChars"]);
  checkChoice("decision", options.decision, [DENY, ASK]);
  const { decision = DENY, reason = "It has blocked text." } = options;
  const { regexes, holdChars } = compile(patterns, options);
  const check = (value: unknown) => {
    const mark = (text: string) => (spansIn(text, regexes).length ? `${text}!` : text);
    return mapTexts(value, mark) === value ? undefined : { decision, reason };
  };
  return onlyOn(options.on ?? STAGES, {
    name: "blockPattern",
    request: ({ text }) => check(text),
    toolCall: ({ args }) => check(args),
    toolResult: ({ output, shown }) => check([output, shown, asJsonText(output), asJsonText(shown)]),
    response: ({ text }) => check(text),
    stream: () => holdBack(regexes, holdChars),
  });
}

function compile(patterns: Pattern | readonly Pattern[], { holdChars = HOLD_CHARS }: PatternOptions) {
  checkCounts(1, { holdChars });
  const list = [patterns].flat();
  const regexes = list.map((pattern) => {
    if (pattern instanceof RegExp) return new RegExp(pattern, `${pattern.flags.replace(/[gy]/g, "")}g`);
    if (typeof pattern !== "string" || !pattern) throw invalidArgument("A pattern is a RegExp or some text.");
    return new RegExp(escapeRegExp(pattern), "gi");
  });
  const lengths = list.map((pattern) => (typeof pattern === "string" ? pattern.length : 0));
  return { regexes, holdChars: Math.max(holdChars, ...lengths) };
}

function onlyOn(stages: readonly Stage[], rule: Rule): Rule {
  if (!stages.length || !stages.every((stage) => STAGES.includes(stage)))
    throw invalidArgument(`\`on\` lists some of ${STAGES.join(", ")}.`);
  const unused = STAGES.filter((stage) => !stages.includes(stage));
  return { ...rule, ...Object.fromEntries(unused.map((stage) => [stage, undefined])) };
}

const asJsonText = (value: unknown) => (typeof value === "object" && value ? JSON.stringify(value) : "");

/** Changes every text in a value, keys and the digits of numbers too. Returns the value itself if none changed. */
function mapTexts(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (typeof value === "number") return change(`${value}`) === `${value}` ? value : change(`${value}`);
  if (Array.isArray(value)) {
    const items = value.map((item) => mapTexts(item, change));
    return items.every((item, index) => Object.is(item, value[index])) ? value : items;
  }
  if (!isPlainObject(value)) return value;
  const entries = Object.entries(value);
  const changed = mapTexts(entries, change) as typeof entries;
  return changed === entries ? value : Object.fromEntries(changed);
}
