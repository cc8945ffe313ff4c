import type { JsonObject } from "../json.js";

/** What a schema's `$ref` points to, if that is within `root`. */
export function followReference(reference: string, root: JsonObject): JsonObject | undefined {
  if (!/^#(?:\/|$)/.test(reference)) return undefined;
  const keys = reference
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  return keys.reduce((node, key) => node?.[key] as JsonObject, root);
}
