// Puts a request's number into a line. The smallest models find the line, and then rewrite all but that.
import type { Job } from "./job.js";
import type { Line } from "./listing.js";
import { numbersIn } from "./names.js";

const [NEW_VALUE, NEW_LINE] = ["new value", "changed line"];
/** A person gives seconds, minutes or kilobytes, where a program may count in a smaller unit. */
const FACTORS = [1, 1000, 60, 60_000, 1024, 2 ** 20];
const NUMBER = /(?<![\w.$\\{])\d+(?:[._]\d+)*(?![\d.])/g;
export const PRODUCT = /(?<![\w.])\d+(?: \* \d+)+(?![\w.])/g;

/** The numbers in a line, without those of patterns, such as `$1` and `\d{3}`. */
export const valueNumbersIn = (line: string): string[] => line.match(NUMBER) ?? [];

/** The model chooses among the ways in which the line can take one of the request's numbers, or leaves it as it is. */
export async function withNumber(job: Job, { text }: Line, request: string): Promise<string> {
  const given = [...new Set(numbersIn(request))];
  const asked = { system: "Read this request.", turns: [request], maxTokens: 30 };
  const wanted =
    given.length > 1 ? [`${(await job.fill(asked, { [NEW_VALUE]: { enum: given } }))[NEW_VALUE]}`] : given;
  const old = given.filter((number) => !wanted.includes(number) && valueNumbersIn(text).includes(number));
  if (!given.includes(wanted[0] as string)) return text;
  // If the request gives the old value, the new one is in the same unit.
  const values = wanted.flatMap((number) =>
    old.length || Number.isNaN(Number(number))
      ? number
      : FACTORS.map((factor) => `${Number(number) * factor}`),
  );
  const line = text.trim();
  const places = [...line.matchAll(PRODUCT), ...line.matchAll(NUMBER)].filter(
    ([found]) => !old.length || old.includes(found),
  );
  const ways = places.flatMap(({ 0: found, index }) =>
    values.map((value) => line.slice(0, index) + value + line.slice(index + found.length)),
  );
  if (!ways.length || (old.length && ways.length === 1)) return ways[0] ?? line;
  const question = {
    system: "You change one line of a file.",
    turns: [`Line: ${line}\n\nRequest: ${request}`],
    maxTokens: 200,
  };
  return `${(await job.fill(question, { [NEW_LINE]: { enum: [...new Set([...ways, line])] } }))[NEW_LINE] ?? line}`;
}
