// The project's real agent, which `victor eval --agent` runs.
import type { EvaluateOptions, Harness } from "../../../../src/core/evaluation/index.js";
import type { Model } from "../../../../src/core/ports/model.js";
import { usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { assemble, localAgent } from "../local-agent.js";
import { BUILT_IN, loadOwnAgent } from "../own-agent.js";
import type { Suite } from "./suite.js";

export interface Tested {
  harnesses: NonNullable<EvaluateOptions["harnesses"]>;
  /** The one to use unless another is named. */
  model?: Model;
  context?: unknown;
}

export const hasSaved = ({ cases }: Suite) => cases.some(({ recorded }) => recorded);

/** Its tools never run, so a case that was written by hand counts as one that has no recorded result. */
export async function testedAgent(suite: Suite, flags: Flags): Promise<Tested | undefined> {
  if (!flags.agent) {
    if (!hasSaved(suite) || suite.harnesses || flags.handlers || flags.vertical) return undefined;
    throw usageError(
      `These cases were saved from an agent's turns. Name the agent to test: --agent MODULE for a module that exports \`agent\`, or --agent ${BUILT_IN} for that of victor run.`,
    );
  }
  suite.cases = suite.cases.map((item) => ({ recorded: {}, ...item }));
  if (flags.agent === BUILT_IN) {
    const local = await localAgent(flags);
    return {
      harnesses: { [BUILT_IN]: (_, model) => assemble(local, { model }, undefined).options as Harness },
    };
  }
  const { agent, agents, context } = await loadOwnAgent(flags.agent);
  const all = Object.entries({ ...(agent && { agent }), ...agents });
  const model = all[0]?.[1].options.model;
  if (!model)
    throw usageError(`--agent "${flags.agent}" exports no \`agent\`, and only an agent can be evaluated.`);
  if (all.some(([, own]) => own.options.model !== model) && !flags.model && !flags.profile && !suite.models)
    throw usageError(
      `The agents of "${flags.agent}" have different models. Name those to compare them on, with --model.`,
    );
  return { model, context, harnesses: Object.fromEntries(all.map(([name, own]) => [name, own.options])) };
}
