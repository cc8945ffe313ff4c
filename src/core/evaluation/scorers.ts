import type { AgentReport } from "../agent/program.js";
import type { MaybePromise } from "../async.js";
import type { Outcome } from "../journal/turns.js";
import { canonicalJson, isPlainObject, type Json } from "../json.js";
import { checkOptions } from "../options.js";
import type { Message } from "../ports/message.js";
import { hasWords, plainText } from "../words.js";
import { parseExactly } from "../written-json.js";
import { type Case, invalidCases } from "./cases.js";
import { grade, type RubricOptions, shortfallsOf } from "./rubric.js";
import { sum } from "./statistics/intervals.js";

/** What a `Scorer` is given: the result of an agent's run on one case, with its messages and tool calls. */
export interface Attempt extends Outcome, AgentReport<unknown> {
  messages: readonly Message[];
  /** The tool calls that ran, also if they then threw, with their final arguments. */
  calls: readonly { name: string; args: Json }[];
  signal?: AbortSignal;
}

/**
 * Scores an agent's attempt at a case, from 0 to 1 or as a boolean. `optimize()` learns from any `feedback`.
 * If it throws, the trial counts as an error and has no score.
 */
export type Scorer = (
  attempt: Attempt,
  item: Case,
) => MaybePromise<number | boolean | { score: number | boolean; feedback?: string }>;

const spelled = (value: Json) => (typeof value === "string" ? value : JSON.stringify(value));

/** A run that did not finish has no answer, and fails. */
function answerScorer(holds: (answer: string, expected: Json) => boolean): Scorer {
  return ({ status, reason = status, text }, { id, expected }) => {
    if (expected === undefined || expected === null) throw invalidCases(`Case "${id}" has no "expected".`);
    if (status !== "done") return { score: 0, feedback: `The run did not finish (${reason}).` };
    return holds(text, expected) || { score: 0, feedback: `Expected: ${spelled(expected)}` };
  };
}

/** A case file keeps 2.50 as text. */
const withDecimals = (value: Json): Json =>
  Array.isArray(value)
    ? value.map(withDecimals)
    : /^-?\d+\.\d*0$/.test(spelled(value))
      ? Number(value)
      : value;

/**
 * The built-in scorers. `exact` wants the answer to be the case's `expected`, apart from letter case, spacing
 * and a final stop. `contains` wants the answer to contain it, and `json` to equal it as JSON. `calls` wants
 * exactly the case's `calls` to have run. `both` wants `contains` and `calls`, each if the case has its field.
 */
export const scorers: Readonly<Record<"exact" | "contains" | "json" | "calls" | "both", Scorer>> = {
  /** The answer is `expected`, or one of its list, but for case, spacing and a final stop. */
  exact: /* @__PURE__ */ answerScorer((answer, expected) =>
    [expected]
      .flat()
      .some((one) => plainText(spelled(one)).replace(/\.$/, "") === plainText(answer).replace(/\.$/, "")),
  ),
  /** The answer has `expected`, or each of its list. */
  contains: /* @__PURE__ */ answerScorer((answer, expected) => {
    const wanted = [expected].flat().map(spelled);
    if (!wanted.length || !wanted.every(plainText))
      throw invalidCases('Every answer contains an empty "expected".');
    return wanted.every((words) => hasWords(answer, words));
  }),
  json: /* @__PURE__ */ answerScorer((answer, expected) => {
    const given = canonicalJson(parseExactly(answer.replace(/^\s*```\w*|```\s*$/g, "")) ?? null);
    return [expected, withDecimals(expected)].some((one) => canonicalJson(one) === given);
  }),
  /** Just the case's `calls` ran. One with no `args` stands for any. */
  calls({ calls, status, reason }, { id, calls: wanted }) {
    if (!wanted) throw invalidCases(`Case "${id}" has no "calls".`);
    // A run that was cut off did not choose to make no call.
    if (!wanted.length && status !== "done")
      return { score: 0, feedback: `The run did not finish: ${reason ?? status}.` };
    const left = [...calls];
    const isRight = wanted
      .toSorted((a, b) => Number(!a.args) - Number(!b.args))
      .every(({ name, args }) => {
        const at = left.findIndex(
          (call) => call.name === name && (!args || canonicalJson(call.args) === canonicalJson(args)),
        );
        return at >= 0 && left.splice(at, 1);
      });
    return (
      (isRight && !left.length) || { score: 0, feedback: `Expected these calls: ${JSON.stringify(wanted)}` }
    );
  },
  async both(attempt, item) {
    const isTyped = !!item.recorded?.output && isPlainObject(item.expected);
    const own = [
      item.calls && scorers.calls,
      item.expected != null && (isTyped ? scorers.json : scorers.contains),
    ].flatMap((one) => one || []);
    if (!own.length)
      throw invalidCases('It has neither "expected" nor "calls", so there is nothing to check.');
    for (const scorer of own) {
      const given = await scorer(attempt, item);
      if (given !== true) return given;
    }
    return true;
  },
};

/**
 * Makes a scorer that has a model mark each attempt. The score is the weighted mean of the marks, or 0 if a
 * dimension is under its minimum. The judge is shown the case's `expected`, if it has one.
 */
export function rubricScorer(options: RubricOptions): Scorer {
  checkOptions("rubricScorer()", options, ["model", "dimensions"]);
  return async ({ messages, signal }, { expected }) => {
    const grades = await grade(
      options,
      messages,
      expected === undefined ? undefined : `A right answer: ${JSON.stringify(expected)}`,
      { signal },
    );
    const feedback = shortfallsOf(grades);
    const weighted =
      sum(grades.map(({ score, weight = 1 }) => score * weight)) /
      sum(grades.map(({ weight = 1 }) => weight));
    return { score: feedback ? 0 : weighted, feedback };
  };
}
