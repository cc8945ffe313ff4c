import { isNamedAsKey } from "./codes.js";
import { type Merge, type Row, textOf } from "./grid.js";
import type { TableOptions } from "./options.js";
import { kindOf } from "./values.js";

/**
 * Gives a merged cell's value to each record that it covers, and returns the names of those columns.
 * An amount may be each row's or all of theirs together, so that takes the option.
 */
export function fillMerged(
  merges: readonly Merge[],
  below: readonly Row[],
  names: ReadonlyMap<number, string>,
  choice: TableOptions["merged"],
): string[] {
  const byNumber = new Map(below.map((row) => [row.number, row]));
  const end = below.at(-1)?.number ?? 0;
  const filled = new Set<string>();
  for (const { column, firstRow, lastRow } of merges) {
    const [cell = null, name] = [byNumber.get(firstRow)?.cells[column], names.get(column)];
    if (cell === null || name === undefined) continue;
    const isAmount = kindOf(cell) === "number" && !isNamedAsKey(name);
    for (let number = firstRow + 1; number <= Math.min(lastRow, end); number++) {
      const row = byNumber.get(number);
      if (!row || (isAmount && choice === "once")) continue;
      if (isAmount && !choice)
        throw new Error(
          `"${textOf(cell)}" in the column ${name} is merged over rows ${firstRow} to ${lastRow}, and could count for each of them or once. Set merged to repeat or once.`,
        );
      row.cells[column] = cell;
      filled.add(name);
    }
  }
  return [...filled];
}
