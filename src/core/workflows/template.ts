import { isPlainObject } from "../json.js";
import type { WorkflowState } from "./expression/environment.js";
import { asText, failed, isTruthy, member } from "./expression/values.js";

const PATH = /[\p{L}_][\p{L}\p{N}_]*(?:\.[\p{L}\p{N}_]+)*/u.source;
/** Between braces a name may have hyphens, as a node's id may. */
const NAME = /[\p{L}_][\p{L}\p{N}_-]*(?:\.[\p{L}\p{N}_-]+)*/u.source;
const TAG = /* @__PURE__ */ new RegExp(`\\{% *(?:if +(${NAME})|(else|endif)) *%\\}`, "u");
const PLACEHOLDER = /* @__PURE__ */ new RegExp(
  `\\{\\{ *(${NAME}) *\\}\\}|\\{(${NAME})\\}|(\\$(?:ctx|state)\\.${PATH})`,
  "gu",
);
const REFERENCE = /* @__PURE__ */ new RegExp(`\\$(?:ctx|state)\\.(${PATH})`, "gu");

/** The value at a dotted path, which may start with `$ctx.` or `$state.`. */
export function lookUp(state: WorkflowState, path: string): unknown {
  return path
    .replace(/^\$(ctx|state)\./, "")
    .split(".")
    .reduce<unknown>(member, state);
}

/** Fills `{name}`, `{{name}}`, `$ctx.name` and `{% if name %}`. It takes one pass, so a value's own braces stay text. */
export function fill(template: string, state: WorkflowState): string {
  const pieces = template.split(TAG);
  const shown: boolean[] = [];
  let text = "";
  for (let index = 0; index < pieces.length; index += 3) {
    const [piece = "", test, tag] = pieces.slice(index, index + 3);
    if (!shown.includes(false)) {
      text += piece.replace(PLACEHOLDER, (written, double, single, reference) => {
        const value = lookUp(state, double ?? single ?? reference);
        return value === undefined ? written : asText(value);
      });
    }
    if (test) shown.push(isTruthy(lookUp(state, test)));
    else if (shown.length && tag === "else") shown.push(!shown.pop());
    else shown.pop();
  }
  return text;
}

/** Replaces each `$ctx.key` and `$state.key`. One that stands alone keeps its value's type. */
export function resolveInputs(value: unknown, state: WorkflowState): unknown {
  if (Array.isArray(value)) return value.map((item) => resolveInputs(item, state) ?? null);
  if (isPlainObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, resolveInputs(item, state)]));
  }
  if (typeof value !== "string") return value;
  if (value.match(REFERENCE)?.[0] === value) return lookUp(state, value);
  return value.replace(REFERENCE, (written) => {
    const found = lookUp(state, written) ?? undefined;
    if (found === undefined)
      throw failed(`The input ${JSON.stringify(value)} needs ${written}, which is not set.`);
    return asText(found);
  });
}

/** Each `$ctx.key` and `$state.key` in some inputs. */
export function referencesIn(inputs: unknown): string[] {
  return JSON.stringify(inputs ?? null).match(REFERENCE) ?? [];
}

/** The values that an `input_mapping` names, under their local names. */
export function mappedInputs(mapping: Readonly<Record<string, string>> = {}, state: WorkflowState) {
  return Object.fromEntries(Object.entries(mapping).map(([name, path]) => [name, lookUp(state, path)]));
}
