import { dirname, resolve } from "node:path";
import * as v from "valibot";
import { invalidCases, isJsonLines, sourceOf } from "../../../../src/core/evaluation/cases.js";
import {
  type Case,
  completion,
  effectGate,
  type Harness,
  parseCases,
  perception,
  planCheck,
  planning,
  rubricCheck,
} from "../../../../src/core/evaluation/index.js";
import { isPlainObject } from "../../../../src/core/json.js";
import { withoutBlanks } from "../../../../src/core/teams/yaml/parse.js";
import { problemOf } from "../../../../src/core/yaml/problem-of.js";
import { count, names, text } from "../../../../src/core/yaml/values.js";
import { readText } from "../text-file.js";

const { optional } = v;
const USES = {
  perception: () => [perception()],
  planning: () => [planning(), completion([planCheck])],
  effect_gate: () => [completion([effectGate()])],
  rubric: () => [completion([rubricCheck()])],
};

const HARNESS = v.strictObject({
  system: optional(text),
  temperature: optional(v.number()),
  max_steps: optional(count(1)),
  max_tokens: optional(count(1)),
  use: optional(v.pipe(names, v.array(v.picklist(Object.keys(USES) as (keyof typeof USES)[])))),
});

const SUITE = v.strictObject({
  cases: v.unknown(),
  models: optional(names),
  judge: optional(text),
  harnesses: optional(v.record(v.string(), HARNESS)),
  scorers: optional(names),
  repeats: optional(count(1)),
  concurrency: optional(count(1)),
  optimize: optional(
    v.strictObject({
      sections: v.record(v.string(), text),
      method: optional(
        v.pipe(text, v.toLowerCase(), v.picklist(["gepa", "mipro", "distill", "nearest", "random"])),
      ),
      budget: count(1),
      teacher: optional(text),
    }),
  ),
});

export type Suite = Omit<v.InferOutput<typeof SUITE>, "cases"> & { cases: Case[] };

/** A file of cases alone, or one of settings whose `cases` are a list or the path of such a file. */
export function loadSuite(file: string): Suite {
  const content = readText(file);
  const source = isJsonLines(content) ? undefined : sourceOf(content, file);
  if (!source || !isPlainObject(source.value)) return { cases: parseCases(content, { file }) };

  const { success, issues, output } = v.safeParse(SUITE, withoutBlanks(source.value));
  if (!success) throw invalidCases(issues.map((issue) => source.describe(problemOf(issue))).join("\n"));
  const { cases } = output;
  return {
    ...output,
    cases:
      typeof cases === "string"
        ? parseCases(readText(resolve(dirname(file), cases)), { file: cases })
        : parseCases(content, { file }),
  };
}

export function harnessOf({
  system,
  temperature = 0,
  max_steps,
  max_tokens,
  use = [],
}: v.InferOutput<typeof HARNESS> = {}): Harness {
  return {
    system,
    temperature,
    maxSteps: max_steps,
    maxOutputTokens: max_tokens,
    use: use.flatMap((name) => USES[name]()),
  };
}
