import type * as v from "valibot";
import type { Path, Problem } from "./source.js";

export function problemOf(issue: v.BaseIssue<unknown>, outer: Path = []): Problem {
  const path = [...outer, ...(issue.path ?? []).map(({ key }) => key as string | number)];
  // Of a union's options, the one that got furthest into the value is the one that was meant.
  const inner = issue.issues?.find((option) => option.path);
  if (inner) return problemOf(inner, path);

  const key = path.findLast((part) => typeof part === "string");
  if (issue.expected === "never") return { path, message: `Unknown key "${key}".`, inKey: true };
  if (issue.input === undefined) return { path, message: `"${key}" is missing.` };
  // The library lists the types of a node as it has them nested.
  const types = issue.type === "variant" && issue.expected?.match(/"\w+"/g);
  if (types)
    return { path, message: `"${key}": Expected one of ${types.join(", ")} but received ${issue.received}.` };
  return { path, message: `"${key}": ${issue.message.replace(/^Invalid \w+: /, "")}.` };
}
