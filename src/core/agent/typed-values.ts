// JSON has no dates and no big integers, so a model writes them as text. A schema that wants the real thing
// refuses that text, and its issues say where. It is converted there, and nowhere else.
import { setOwn } from "../json.js";

/** How a model is told of each. */
export const DATE = { type: "string", format: "date-time" };
export const DATE_WANTED = "Expected a date such as 2031-05-04 or 2031-05-04T08:00:00Z";
/** As text, it can have any number of digits. */
export const BIG_INTEGER = { type: ["integer", "string"], pattern: "^-?\\d+$" };

/** A day, or a moment with its offset. Without the offset, a time would be read in the server's zone. */
const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d))?$/i;

/** What zod and valibot say beyond a Standard Schema's issue. */
export interface Issue {
  message: string;
  path?: readonly (PropertyKey | { key: PropertyKey })[];
  expected?: string | null;
  /** The issues of each alternative of a union. */
  errors?: Issue[][];
  unionErrors?: { issues: Issue[] }[];
  issues?: Issue[];
}

export const keysOf = ({ path = [] }: Issue) =>
  path.map((segment) => String(typeof segment === "object" ? segment.key : segment));

export const wantsDate = ({ expected }: Issue) => expected?.toLowerCase() === "date";

/** Converts what the issues ask for in `holder.value`, and says whether there was any. */
export function convertWanted(
  holder: { value: unknown },
  issues: readonly Issue[],
  outer = ["value"],
): boolean {
  const converted = issues.map((issue) => {
    const keys = [...outer, ...keysOf(issue)];
    // Zod 3 gives the whole path in a union's issues, and the others only the rest of it.
    if (issue.unionErrors)
      return convertWanted(
        holder,
        issue.unionErrors.flatMap(({ issues }) => issues),
        outer,
      );
    const inner = issue.errors?.flat() ?? issue.issues;
    if (inner) return convertWanted(holder, inner, keys);

    const key = keys.pop() as string;
    const parent = keys.reduce((value, step) => value?.[step] as Parent, holder as Parent);
    const value = wantsDate(issue)
      ? dateOf(parent?.[key])
      : issue.expected === "bigint" && bigIntegerOf(parent?.[key]);
    if (!parent || value === undefined || value === false) return false;
    setOwn(parent, key, value);
    return true;
  });
  return converted.includes(true);
}

type Parent = Record<string, unknown> | undefined;

export function dateOf(text: unknown): Date | undefined {
  const day = typeof text === "string" ? ISO_DATE.exec(text)?.[1] : undefined;
  // JavaScript would take the 30th of February for a day in March.
  if (!day || !new Date(day).toJSON()?.startsWith(day)) return undefined;
  const date = new Date(text as string);
  return Number.isNaN(+date) ? undefined : date;
}

function bigIntegerOf(value: unknown): bigint | undefined {
  return Number.isSafeInteger(value) || (typeof value === "string" && /^-?\d+$/.test(value))
    ? BigInt(value as string)
    : undefined;
}
