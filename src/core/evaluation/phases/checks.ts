import { portsOf } from "../../agent/ports.js";
import type { Effect } from "../../agent/tool.js";
import { checkOptions } from "../../options.js";
import type { Shell } from "../../ports/shell.js";
import { grade, type RubricOptions, shortfallsOf } from "../rubric.js";
import type { Check } from "./completion.js";

const MAX_OUTPUT_CHARS = 2000;

/** Passes if the command, such as the project's tests, ends with 0. Otherwise the model is shown its output. */
export function commandCheck(
  shell: Shell,
  command: string | readonly string[],
  options: { timeoutMs?: number } = {},
): Check {
  checkOptions("commandCheck()", options, ["timeoutMs"]);
  const { timeoutMs = 300_000 } = options;
  return async (_, turn) => {
    const ran = await portsOf(turn, { shell }).shell.run(command, {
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

/** Passes if a judge gives each dimension its minimum. The default judge is the agent's own model. */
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

/** Passes once every step of the plan is ticked off. */
export const planCheck: Check = ({ plan }) => {
  const open = plan.flatMap(({ text, isDone }, index) => (isDone ? [] : `${index + 1}. ${text}`));
  return !open.length || `These steps are still open:\n${open.join("\n")}`;
};

/** Matches "I have created", "we then created", "has been created", and a sentence that begins "Created". */
const claimOf = (verbs: string, more = "") =>
  new RegExp(
    `(?:\\b(?:I|we)(?:['’]ve| have)?|\\b(?:has|have) (?:now )?been|^[-*]?|[.!])(?: (?:just|now|also|then|successfully))* ?\\b(?:${verbs})\\b(?! (?:by|in \\d))${more}`,
    "im",
  );

/** What words claim, and the effects of which one would back that. */
export type Claims = readonly (readonly [words: RegExp, backedBy: readonly Effect[]])[];

const usualClaims = (): Claims => [
  [
    claimOf(
      "created|written|wrote|saved|updated|edited|changed|modified|added|removed|deleted|renamed|moved|replaced|fixed|committed|refunded|booked",
    ),
    ["write"],
  ],
  [
    claimOf(
      "ran|executed|installed|compiled",
      "|(?<!\\b(?:whether|if|unless|until|once|not|no|sure)\\b[^.,!?\\n]{0,30})\\btests (?:now |all )*(?:pass|passed|are passing)\\b",
    ),
    ["exec"],
  ],
  [claimOf("sent|emailed|posted|pushed|deployed|published"), ["network", "write"]],
];

/** An answer that claims to have done something needs a call with that effect. The usual claims are in English. */
export function effectGate(claims: Claims = usualClaims()): Check {
  return ({ answer, effects }) => {
    const prose = answer.replace(/```[\s\S]*?```/g, "");
    for (const [words, backedBy] of claims) {
      const [said] = prose.match(words) ?? [];
      if (said && !backedBy.some((effect) => effects.includes(effect)))
        return `You say "${said.replace(/^\W+/, "")}", but no call has done that. Do it with a tool, or say that it is not done.`;
    }
    return true;
  };
}
