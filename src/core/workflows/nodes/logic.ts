import { messageOf, VictorError } from "../../errors.js";
import { END } from "../../graph/definition.js";
import { getOwn } from "../../json.js";
import type { Build, NodeBody } from "../bindings.js";
import { BUILTINS } from "../expression/builtins.js";
import type { WorkflowState } from "../expression/environment.js";
import { labelOf, truthIn } from "../expression/readings.js";
import { isName, parseCondition, parseTransform, type Script } from "../expression/script.js";
import { asText, failed } from "../expression/values.js";
import type { NodeOf } from "../format.js";

type OfState<Result> = (state: WorkflowState) => Result;

/** The label that a value names: exactly, in another spelling, or as the same number. */
export function labelAmong(labels: readonly string[], value: unknown): string | undefined {
  return (
    labels.find((label) => label === value) ??
    labels.find((label) => labelOf(label) === labelOf(value)) ??
    labels.find((label) => /\d/.test(label) && Number(label) === value)
  );
}

function bound<Result>(
  id: string,
  script: Script<Result>,
  { functions = {}, missing }: Build,
): OfState<Result> {
  for (const name of script.calls) {
    if (!getOwn(functions, name) && !getOwn(BUILTINS, name)) missing(`the function "${name}"`);
  }
  return (state) => {
    try {
      return script.run(state, functions);
    } catch (cause) {
      throw new VictorError("expression_failed", `Node "${id}" failed: ${messageOf(cause)}`, { cause });
    }
  };
}

export function transformBody({ id, transform }: NodeOf<"transform">, build: Build): NodeBody {
  if (!isName(transform)) return bound(id, parseTransform(transform), build);
  const named = getOwn(build.functions ?? {}, transform) as OfState<WorkflowState>;
  if (!named) build.missing(`the function "${transform}"`);
  return (state) => named(state);
}

/** Gives the label of the branch to take, or `END`. */
export function conditionRouter({ id, condition, branches }: NodeOf<"condition">, build: Build) {
  const named = getOwn(build.functions ?? {}, condition) as OfState<unknown> | undefined;
  const evaluate = named ?? bound(id, parseCondition(condition), build);
  const labels = Object.keys(branches);
  const branchFor = (value: unknown) => labelAmong(labels, value);

  return async (state: WorkflowState): Promise<string> => {
    // A bare name may be a function that nobody supplied, which must not pass for "false".
    if (!named && isName(condition) && !Object.hasOwn(state, condition)) {
      const fallback = branchFor("default");
      if (fallback) return fallback;
      throw failed(
        `Node "${id}" tests "${condition}", which is neither a function nor a key of the state. Supply one, or write bool(${condition}) if unset means false.`,
      );
    }
    const value = await evaluate(state);
    const truth = truthIn(value);
    const label =
      branchFor(value) ?? (truth === undefined ? undefined : branchFor(truth)) ?? branchFor("default");
    if (label !== undefined) return label;
    // With a branch for only one of yes and no, the other ends the run.
    const isYesOrNo = branchFor(true) !== undefined || branchFor(false) !== undefined;
    if (isYesOrNo && truth !== undefined) return END;
    const advice = isYesOrNo ? " To test whether there is any text, write bool(...)." : "";
    throw failed(
      `Node "${id}" has no branch for ${JSON.stringify(asText(value).slice(0, 60))}. It has ${labels.join(", ")}, and no "default".${advice}`,
    );
  };
}
