import type { Table } from "./table.js";

/** Each column's type, and what shows a model what is in it. */
export function statisticsOf({ columns, rows }: Table): Record<string, object> {
  const rounded = (value: number) => Number(Math.abs(value) < 100 ? value.toPrecision(6) : value.toFixed(4));
  const entries = columns.map(({ name, type }, index) => {
    const values = rows.flatMap((row) => row[index] ?? []);
    const common = { type, missing: rows.length - values.length };
    if (type === "text" || type === "time")
      return [
        name,
        {
          ...common,
          distinct: new Set(values).size,
          examples: [...new Set(values)].slice(0, 3).map((text) => `${text}`.slice(0, 40)),
        },
      ];
    const sorted = values.toSorted((a, b) => (a < b ? -1 : Number(a > b))) as number[];
    const range = { ...common, min: sorted[0], max: sorted.at(-1) };
    if (type === "date") return [name, range];
    const { length } = sorted;
    const mean = sorted.reduce((sum, value) => sum + value, 0) / length;
    const median = ((sorted[(length - 1) >> 1] as number) + (sorted[length >> 1] as number)) / 2;
    const deviation =
      length > 1
        ? rounded(Math.sqrt(sorted.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (length - 1)))
        : null;
    return [name, { ...range, mean: rounded(mean), median: rounded(median), deviation }];
  });
  return Object.fromEntries(entries);
}
