// Types do not guard plain JavaScript, or an object that was spread. A misspelt limit would be no limit.
import { closest, distance } from "fastest-levenshtein";
import { invalidArgument } from "./errors.js";
import { getOwn } from "./json.js";

/** A list that lacks a key of `Options` is a type error, so it cannot fall behind the interface. */
type EveryKey<Options, Name> = [keyof Options] extends [Name]
  ? unknown
  : { missing: Exclude<keyof Options, Name> };

/**
 * Throws `invalid_argument` if `options` has a key that is not among `names`, and suggests the nearest name.
 * Use it so that a misspelt option is not ignored. `where` names your function in the message, and `advice`
 * can give a sentence of its own for particular wrong keys.
 */
export function checkOptions<Options extends object, const Name extends keyof Options & string>(
  where: string,
  options: Options | undefined,
  names: readonly Name[] & NoInfer<EveryKey<Options, Name>>,
  advice: Readonly<Record<string, string>> = {},
): void {
  if (options === undefined) return;
  if (typeof options !== "object" || !options || Array.isArray(options) || options instanceof Promise)
    throw invalidArgument(`${where} takes its options as an object, with any of: ${names.join(", ")}.`);
  for (const key of Object.keys(options)) {
    if (names.includes(key as Name)) continue;
    throw invalidArgument(`${where} has no option "${key}". ${getOwn(advice, key) ?? hintFor(key, names)}`);
  }
}

/**
 * Throws `invalid_argument` if one of `keys` looks like a misspelling of one of `names`, and lets all other
 * keys pass. Use it for an object that may have members of its own, such as middleware.
 */
export function checkSpelling(where: string, keys: readonly string[], names: readonly string[]): void {
  for (const key of keys) {
    const meant = !names.includes(key) && nearName(key, names, 5);
    if (meant)
      throw invalidArgument(`${where} has "${key}", which would be ignored. Did you mean "${meant}"?`);
  }
}

/** Refuses a setting that is given and is not one of `choices`. */
export function checkChoice(name: string, value: unknown, choices: readonly unknown[]): void {
  if (value === undefined || choices.includes(value)) return;
  const listed = choices.map((choice) => JSON.stringify(choice)).join(", ");
  throw invalidArgument(`${name} must be one of ${listed}, not ${JSON.stringify(value)}.`);
}

/** The members of `options` that are among `names`, for handing part of them to another function. */
export function pick<Options extends object, const Name extends keyof Options>(
  options: Options,
  names: readonly Name[],
): Pick<Options, Name> {
  const given = names.filter((name) => name in options);
  return Object.fromEntries(given.map((name) => [name, options[name]])) as Pick<Options, Name>;
}

/** The name that was probably meant, or else all of them. */
export function hintFor(key: string, names: readonly string[]): string {
  const meant = nearName(key, names, 2);
  return meant ? `Did you mean "${meant}"?` : `It may be any of: ${names.join(", ")}.`;
}

const plain = (name: string) => name.toLowerCase().replace(/[_-]/g, "");

/** The nearest name, if it differs in at most one letter of each `lettersPerSlip`. Case and "_" do not count. */
function nearName(key: string, names: readonly string[], lettersPerSlip: number): string | undefined {
  const [typed, known] = [plain(key), names.map(plain)];
  const nearest = closest(typed, known) ?? "";
  const isNear = distance(typed, nearest) * lettersPerSlip <= Math.max(typed.length, nearest.length);
  return isNear ? names[known.indexOf(nearest)] : undefined;
}

/** Whether two names differ at most in letter case, `_` and `-`. */
export function isSpeltAlike(a: string, b: string): boolean {
  return plain(a) === plain(b);
}
