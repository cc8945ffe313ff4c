// Finds the century of years that have two digits.

const BIRTH_NAME =
  /birth|(?:^|_)(?:born|dob)(?:_|$)|geburt|geboren|naissance|nacimiento|nascita|nascimento|fød|född/;
/** How many years ahead a due date may lie before it could as well be a century back. */
const YEARS_AHEAD = 5;
/** From this one on, a year of two digits is too far ahead to mean the present century. */
const LAST_CENTURY = 1970;

/**
 * The first of the hundred years that a column's short years lie in. `years` has each cell's last two digits,
 * or nothing if it has no short year. Where either century could be meant, it gives that cell's position instead.
 */
export function centuryOf(
  name: string,
  years: readonly (number | undefined)[],
): { firstYear: number } | { doubtAt: number } {
  const now = new Date().getUTCFullYear();
  if (BIRTH_NAME.test(name)) return { firstYear: now - 99 };
  const isOld = (year = -1) => 1900 + year >= LAST_CENTURY;
  const latest = now + (years.some((year) => isOld(year)) ? 0 : YEARS_AHEAD);
  const doubtAt = years.findIndex((year) => year !== undefined && !isOld(year) && 2000 + year > latest);
  return doubtAt < 0 ? { firstYear: LAST_CENTURY } : { doubtAt };
}
