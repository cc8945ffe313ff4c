import { usageError } from "./exit.js";
import type { Flags } from "./flags.js";

export function pairsIn(lines: string | undefined, pattern: RegExp, form: string) {
  const pairs = lines?.split("\n").map((line) => {
    const [, name, value] = pattern.exec(line) ?? [];
    if (!name) throw usageError(`Write it as ${form}.`);
    return [name, value];
  });
  return pairs && Object.fromEntries(pairs);
}

export const headersIn = (flags: Flags) =>
  pairsIn(flags.header, /^([\w-]+):\s*(.+)$/, '--header "Name: value"');
