import { coerce } from "../agent/near-misses.js";
import { typeOf } from "../agent/shapes.js";
import { invalidArgument } from "../errors.js";
import { getOwn, type Json } from "../json.js";
import { isSpeltAlike } from "../options.js";
import type { NodeBody } from "./bindings.js";
import { asText, equal } from "./expression/values.js";
import { ARGUMENT_TYPES, type WorkflowDefinition } from "./format.js";

/** Checks the input against `metadata.arguments`, and gives the defaults of those that it lacks. */
export function argumentsBody(workflow: WorkflowDefinition): NodeBody {
  return (state) => {
    const values: [string, unknown][] = [];
    const faults: string[] = [];
    for (const { name, type, required, choices, default: fallback } of workflow.metadata?.arguments ?? []) {
      const given = getOwn(state, name) ?? fallback;
      const misspelt = Object.keys(state).find((key) => key !== name && isSpeltAlike(key, name));
      if (misspelt && getOwn(state, name) === undefined) faults.push(`"${name}", and has "${misspelt}"`);
      const value =
        type && given !== undefined && given !== null ? asType(given as Json, ARGUMENT_TYPES[type]) : given;
      if (given === undefined || given === null) {
        if (required) faults.push(`"${name}"`);
      } else if (value === undefined)
        faults.push(`"${name}" as ${type}, not ${JSON.stringify(given).slice(0, 60)}`);
      else if (
        choices &&
        !choices.some((choice) => equal(choice, value) || (type === "str" && `${choice}` === value))
      )
        faults.push(`"${name}" as one of ${choices.map(asText).join(", ")}`);
      else values.push([name, value]);
    }
    if (faults.length)
      throw invalidArgument(`Workflow "${workflow.name}" needs the input ${faults.join(" and ")}.`);
    return Object.fromEntries(values);
  };
}

/** Mended as a model's arguments are. `undefined` if it is not of the type even so. */
function asType(given: Json, type: string): Json | undefined {
  try {
    const value = coerce(given, { type });
    return (type === "integer" ? Number.isSafeInteger(value) : typeOf(value) === type) ? value : undefined;
  } catch {
    return undefined;
  }
}
