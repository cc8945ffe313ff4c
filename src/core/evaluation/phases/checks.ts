import { portsOf } from "../../agent/ports.js";
import { withoutSecrets } from "../../agent/secret-files.js";
import type { Effect } from "../../agent/tool.js";
import { checkOptions } from "../../options.js";
import type { Shell } from "../../ports/shell.js";
import { grade, type RubricOptions, shortfallsOf } from "../rubric.js";
import type { Check } from "./completion.js";
import { perceive } from "./perception.js";

const MAX_OUTPUT_CHARS = 2000;

/**
 * A check for `completion()` that passes if a command, such as the project's tests, exits with 0. Otherwise
 * the model is shown its output. `timeoutMs` is five minutes by default. In a fork from the inspector and in
 * the run of a saved case, the command does not run.
 */
export function commandCheck(
  shell: Shell,
  command: string | readonly string[],
  options: { timeoutMs?: number; secretFiles?: readonly string[] } = {},
): Check {
  checkOptions("commandCheck()", options, ["timeoutMs", "secretFiles"]);
  const { timeoutMs = 300_000 } = options;
  return async (_, turn) => {
    if (turn.isTrial()) return true;
    const ran = await withoutSecrets(portsOf(turn, { shell }), options.secretFiles).shell.run(command, {
      timeoutMs,
      signal: turn.signal,
      maxOutputChars: MAX_OUTPUT_CHARS,
    });
    const how = ran.timedOut ? "ran out of time" : `ended with ${ran.exitCode}`;
    return (
      (!ran.exitCode && !ran.timedOut) ||
      `\`${[command].flat().join(" ")}\` ${how}:\n${`${ran.stdout}\n${ran.stderr}`.trim()}`
    );
  };
}

/**
 * A check for `completion()` that has a model mark the work, and passes if each dimension reaches its
 * minimum. The default judge is the agent's own model.
 */
export function rubricCheck(options: Partial<RubricOptions> = {}): Check {
  checkOptions("rubricCheck()", options, ["model", "dimensions"]);
  const { model, dimensions } = options;
  return async ({ messages, requirements }, turn) => {
    const reference = requirements.length ? `It must meet: ${requirements.join("; ")}` : undefined;
    return (
      shortfallsOf(
        await grade({ model: model ?? turn.model, dimensions }, messages, reference, { parent: turn }),
      ) || true
    );
  };
}

/** A check for `completion()` that passes once every step of the plan from `planning()` is ticked off. */
export const planCheck: Check = ({ plan }) => {
  const open = plan.flatMap(({ text, isDone }, index) => (isDone ? [] : `${index + 1}. ${text}`));
  return !open.length || `These steps are still open:\n${open.join("\n")}`;
};

/** What words claim, and the effects of which one would back that. */
export type Claims = readonly (readonly [words: RegExp, backedBy: readonly Effect[]])[];

/**
 * A check for `completion()` that catches an agent that says it has done something and has not. It passes if
 * a tool call of this turn changed something, or if the input was a question. The answer's words do not
 * count, so it works in any language. With `claims`, it checks only the answers that match one.
 */
export function effectGate(claims?: Claims): Check {
  return async ({ answer, effects, hasChanged }, turn) => {
    if (claims) return unbacked(claims, answer, effects) ?? true;
    if (hasChanged || (await perceive(turn)).intent === "question") return true;
    return "No call has changed anything. Do it with a tool.";
  };
}

function unbacked(claims: Claims, answer: string, effects: readonly Effect[]): string | undefined {
  const prose = answer.replace(/```[\s\S]*?```/g, "");
  for (const [words, backedBy] of claims) {
    const [said] = prose.match(words) ?? [];
    if (said && !backedBy.some((effect) => effects.includes(effect)))
      return `You say "${said.trim()}", but no call has done that. Do it with a tool, or say that it is not done.`;
  }
}
