import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { messageOf } from "../../../src/core/errors.js";
import { isPlainObject } from "../../../src/core/json.js";
import { Source } from "../../../src/core/yaml/source.js";
import { victorHome } from "../home.js";
import { usageError } from "./exit.js";
import { isSpellingOf } from "./spelling.js";
import { textOf } from "./text-file.js";

/** An object whose keys may have any letter case and punctuation. */
function settings<const Entries extends v.ObjectEntries>(entries: Entries) {
  const names = Object.keys(entries);
  const respelt = (value: unknown) =>
    isPlainObject(value)
      ? Object.fromEntries(
          Object.entries(value).map(([key, item]) => [
            names.find((name) => isSpellingOf(name, key)) ?? key,
            item ?? undefined,
          ]),
        )
      : value;
  const refusal = ({ expected, received }: v.StrictObjectIssue) =>
    expected === "never"
      ? `is no setting here. The settings are ${names.join(", ")}`
      : received === "undefined"
        ? "is missing"
        : "must be a list of settings, each as name: value";
  const hasEachOnce = (value: unknown) =>
    !isPlainObject(value) || Object.keys(respelt(value) as object).length === Object.keys(value).length;
  return v.pipe(
    v.unknown(),
    v.check(hasEachOnce, "has one setting twice, in two spellings"),
    v.transform(respelt),
    v.strictObject(entries, refusal),
  );
}

const oneOf = <const Words extends string[]>(...words: Words) =>
  v.pipe(v.string(), v.normalize("NFKC"), v.trim(), v.toLowerCase(), v.picklist(words));
const signed = v.pipe(
  v.unknown(),
  v.transform((value) =>
    typeof value === "string" && /^-?\d+(?:\.\d+)?$/.test(value) ? Number(value) : value,
  ),
  v.number("must be a number, with a point for decimals and no unit"),
);
const number = v.pipe(signed, v.minValue(0));
const amount = v.optional(number);

const Entry = v.pipe(
  v.unknown(),
  v.transform((value) => (typeof value === "string" ? { model: value } : value)),
  settings({
    model: v.string(),
    baseURL: v.optional(v.string()),
    /** A key never goes in the file. */
    apiKeyVariable: v.optional(
      v.pipe(
        v.string(),
        v.regex(/^[A-Z_][A-Z\d_]*$/, "must be the name of a variable in capitals, and not the key"),
      ),
    ),
    contextWindow: amount,
    price: v.optional(settings({ input: number, output: number, cachedInput: amount, cacheWrite: amount })),
  }),
);

const Profile = settings({
  model: v.pipe(
    v.unknown(),
    v.transform((value) => [value].flat()),
    v.array(Entry),
    v.minLength(1),
  ),
  route: v.optional(oneOf("balanced", "fastest", "cheapest", "local-first")),
  temperature: amount,
  topP: amount,
  topK: amount,
  seed: amount,
  presencePenalty: v.optional(signed),
  frequencyPenalty: v.optional(signed),
  repeatPenalty: amount,
  maxOutputTokens: amount,
  thinking: v.optional(
    v.union([v.boolean(), oneOf("low", "medium", "high")], "must be true, false, low, medium or high"),
  ),
  budget: v.optional(
    settings({
      tokens: amount,
      cost: amount,
      calls: amount,
      ms: amount,
      per: v.optional(oneOf("hour", "day", "month")),
    }),
  ),
});

const list = v.pipe(
  v.optional(v.union([v.string(), v.array(v.string())]), []),
  v.transform((value) => [value].flat()),
);
const key = v.optional(v.string());

const Config = settings({
  default: v.optional(v.string()),
  plugins: list,
  trusted: list,
  keys: v.optional(settings({ send: key, newline: key, stop: key, approvals: key, undo: key, exit: key })),
  profiles: v.optional(v.record(v.string(), Profile), {}),
});

export type Profile = v.InferOutput<typeof Profile>;

/** Only the user's own folder is read. A project's file could name the server that gets the user's files and key. */
export function configPath(): string {
  const usual = join(victorHome(), "config.yaml");
  return [usual, join(victorHome(), "config.yml")].find(existsSync) ?? usual;
}

export async function readConfig(): Promise<v.InferOutput<typeof Config>> {
  const path = configPath();
  let value: unknown;
  try {
    ({ value } = new Source(textOf(await readFile(path), "The config"), undefined, undefined));
  } catch (error) {
    if (!/^ENO(?:ENT|TDIR)$/.test(`${(error as NodeJS.ErrnoException).code}`))
      throw usageError(`Cannot read ${path}. ${messageOf(error)}`);
  }
  const { success, output, issues } = v.safeParse(Config, value ?? {});
  if (success) return output;
  const problems = issues.map((issue) => `${v.getDotPath(issue) ?? "The file"}: ${issue.message}.`);
  throw usageError(`${path} has a mistake. ${problems.join(" ")}`);
}

export async function readProfile(name: string): Promise<Profile> {
  const { profiles } = await readConfig();
  const found = Object.entries(profiles).find(([known]) => known.toLowerCase() === name.toLowerCase());
  if (found) return found[1];
  throw usageError(
    `${configPath()} has no profile "${name}". It has: ${Object.keys(profiles).join(", ") || "none"}.`,
  );
}
