// What chat templates expect of Python, since they are written and tested there.
import { isPlainObject } from "../../../core/json.js";

/** As Python's `str`. Some models were trained on tools that were printed so. */
export const pythonText = (value: unknown): string =>
  typeof value === "string" ? value : value === undefined ? "" : repr(value);

function repr(value: unknown): string {
  if (value === null || value === undefined) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(repr).join(", ")}]`;
  if (isPlainObject(value)) {
    const entries = Object.entries(value).map(([key, item]) => `${repr(key)}: ${repr(item)}`);
    return `{${entries.join(", ")}}`;
  }
  if (typeof value !== "string") return String(value);
  const json = JSON.stringify(value);
  if (value.includes("'") && !value.includes('"')) return json;
  return `'${json.slice(1, -1).replace(/\\.|'/g, (found) => ({ '\\"': '"', "'": "\\'" })[found] ?? found)}'`;
}

/** As Python's `strftime`, in English whatever the machine's language. */
export function strftime(date: Date, format: string): string {
  const named = (options: Intl.DateTimeFormatOptions) => date.toLocaleString("en-US", options);
  const fields: Record<string, () => string | number> = {
    Y: () => date.getFullYear(),
    y: () => date.getFullYear() % 100,
    m: () => date.getMonth() + 1,
    d: () => date.getDate(),
    H: () => date.getHours(),
    M: () => date.getMinutes(),
    S: () => date.getSeconds(),
    B: () => named({ month: "long" }),
    b: () => named({ month: "short" }),
    A: () => named({ weekday: "long" }),
    a: () => named({ weekday: "short" }),
  };
  return format.replace(/%(-?)([a-z])/gi, (found, unpadded, letter) =>
    String(fields[letter]?.() ?? found).padStart(unpadded ? 0 : 2, "0"),
  );
}
