import { distance } from "fastest-levenshtein";
import * as v from "valibot";
import { messageOf, VictorError } from "../errors.js";
import { isPlainObject, type Json, tryParseJson } from "../json.js";
import { mapNumbers, tryParseWritten, type Written, WrittenNumber } from "../written-json.js";
import { unfenced } from "../yaml/pasted.js";
import { problemOf } from "../yaml/problem-of.js";
import { type Problem, Source } from "../yaml/source.js";
import { text } from "../yaml/values.js";
import type { Recording } from "./recorded.js";

const MAX_PROBLEMS_SHOWN = 20;
const object = v.record(v.string(), v.unknown());

/**
 * One task of an evaluation: an input, and what should come of it. Any other fields are kept, for your
 * scorers and harnesses.
 */
export interface Case {
  /** Names the case in reports. Each case needs its own. */
  id: string;
  /** What the agent is asked. */
  input: string;
  /** The right answer, which scorers compare with the agent's. */
  expected?: Json;
  /** The calls that should run, in any order. */
  calls?: { name: string; args?: Record<string, unknown> }[];
  /** Tools for this case alone, which do nothing but give their `result`. */
  tools?: { name: string; description?: string; parameters?: Record<string, unknown>; result?: unknown }[];
  /** For a case that was saved from a turn: what came before it, and the results that stand in for all tools. */
  recorded?: Recording;
  /** Which part of `optimize()` uses the case: learning, choosing among candidates, or the final test. */
  split?: "train" | "validation" | "test";
  [field: string]: unknown;
}

const CASE = v.looseObject({
  id: v.optional(text),
  input: v.pipe(text, v.regex(/\S/, "Expected text")),
  calls: v.optional(v.array(v.strictObject({ name: v.string(), args: v.optional(object) }))),
  tools: v.optional(
    v.array(
      v.strictObject({
        name: v.string(),
        description: v.optional(v.string()),
        parameters: v.optional(object),
        result: v.optional(v.unknown()),
      }),
    ),
  ),
  recorded: v.optional(
    v.strictObject({
      thread: v.optional(v.string()),
      history: v.optional(v.array(object)),
      attachments: v.optional(v.array(object)),
      output: v.optional(object),
      owner: v.optional(text),
      metadata: v.optional(v.unknown()),
      localOnly: v.optional(v.boolean()),
      memories: v.optional(v.array(v.string())),
      results: v.optional(
        v.array(
          v.strictObject({
            name: v.string(),
            args: v.optional(v.unknown()),
            result: v.optional(v.unknown()),
            shown: v.optional(v.unknown()),
            isError: v.optional(v.boolean()),
          }),
        ),
      ),
    }),
  ),
  split: v.optional(
    v.pipe(
      v.string(),
      v.normalize("NFKC"),
      v.trim(),
      v.toLowerCase(),
      v.picklist(["train", "validation", "test"]),
    ),
  ),
});
const FIELDS = [...Object.keys(CASE.entries), "expected"];
/** YAML would make 1234 of the postcode 01234. */
const AS_TYPED = /^(?:id|input|expected)$/i;

export const invalidCases = (message: string) => new VictorError("invalid_cases", message);

/** Whether it is JSON Lines, which holds even if its first line is the broken one. */
export function isJsonLines(content: string): boolean {
  const lines = unfenced(content)
    .split(/\n+/, 3)
    .map((line) => line.trim())
    .filter(Boolean);
  // A JSON file of settings, or with its list under `cases`, may be all on one line.
  const only = lines.length === 1 && tryParseJson(lines[0] as string);
  if (isPlainObject(only) && "cases" in only && !("input" in only)) return false;
  return (
    lines.some((line) => line[0] === "{" && tryParseJson(line) !== undefined) &&
    lines.every((line) => /^(?:[{#]|\/\/)/.test(line))
  );
}

/** Reads cases from JSON Lines, or from a YAML or JSON list, which may be under `cases`. Each fault names its line. */
export function parseCases(content: string, { file }: { file?: string } = {}): Case[] {
  if (!isJsonLines(content)) {
    const source = sourceOf(content, file);
    const base = isPlainObject(source.value) ? ["cases"] : [];
    const list = isPlainObject(source.value) ? source.value.cases : source.value;
    const items = (Array.isArray(list) ? list : []).map((item, index) =>
      isPlainObject(item) ? source.typedAt([...base, index], AS_TYPED) : item,
    );
    return checked(items, (problem) => source.describe({ ...problem, path: [...base, ...problem.path] }));
  }
  const lines = unfenced(content)
    .split("\n")
    .flatMap((line, index) =>
      /^\s*(?:#|\/\/|$)/.test(line) ? [] : { line: line.trim(), number: index + 1 },
    );
  const place = (index: unknown) => `${file ? `${file}, line` : "Line"} ${lines[Number(index)]?.number ?? 1}`;
  return checked(
    lines.map(({ line }) => caseIn(line)),
    ({ path, message }) => `${place(path[0])}: ${message}`,
  );
}

/** Numbers are read as they are in YAML. A comma may follow the last field, or the object. */
function caseIn(line: string): unknown {
  const item = tryParseWritten(line.replace(/(?:,\s*)?\},?$/, "}"));
  if (!isPlainObject(item)) return undefined;
  const typed = (value: Written): Written =>
    Array.isArray(value) ? value.map(typed) : value instanceof WrittenNumber ? value.text : value;
  const fields = Object.entries(item as Record<string, Written>).map(([key, value]) => [
    key,
    mapNumbers(AS_TYPED.test(key) ? typed(value) : value, (number) => number.exact),
  ]);
  return Object.fromEntries(fields);
}

export function sourceOf(content: string, file: string | undefined): Source {
  try {
    return new Source(content, file, undefined);
  } catch (error) {
    throw invalidCases(messageOf(error));
  }
}

/** A case may have fields of its own, but one that lacks a check by a slip would pass whatever the agent does. */
function misspeltIn(keys: readonly string[]): string | undefined {
  for (const field of ["calls", "expected", "recorded"].filter((own) => !keys.includes(own))) {
    const near = keys.find((key) => distance(key.toLowerCase(), field) <= field.length / 4);
    if (near) return `The field "${near}" would be ignored. Did you mean "${field}"?`;
  }
}

function checked(items: readonly unknown[], describe: (problem: Problem) => string): Case[] {
  const problems: Problem[] = items.length
    ? []
    : [{ path: [], message: 'There is no case. Each needs an "input".' }];
  const cases = new Map<string, Case>();
  for (const [index, item] of items.entries()) {
    if (!isPlainObject(item)) {
      problems.push({ path: [index], message: "This is not a whole object, with its quotes and braces." });
      continue;
    }
    const respelt = Object.entries(item).map(([key, value]) => [
      FIELDS.find((field) => field === key.trim().toLowerCase()) ?? key,
      value,
    ]);
    const misspelt = misspeltIn(respelt.map(([key]) => key as string));
    if (misspelt) problems.push({ path: [index], message: misspelt });
    const { success, issues, output } = v.safeParse(CASE, Object.fromEntries(respelt));
    if (!success) {
      problems.push(problemOf(issues[0], [index]));
      continue;
    }
    const id = output.id ?? `${index + 1}`;
    if (cases.has(id)) problems.push({ path: [index], message: `The id "${id}" is given twice.` });
    cases.set(id, { ...output, id } as Case);
  }
  if (problems.length) throw invalidCases(problems.slice(0, MAX_PROBLEMS_SHOWN).map(describe).join("\n"));
  return [...cases.values()];
}
