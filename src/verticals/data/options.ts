import * as v from "valibot";

const rowNumber = () => v.pipe(v.number(), v.integer(), v.minValue(1));

/** What settles a table that can be read in several ways. Each refusal names the one that it needs. */
export const tableOptions = () => ({
  sheet: v.optional(v.string()),
  decimal: v.optional(v.picklist(["point", "comma"])),
  dates: v.optional(v.picklist(["dmy", "mdy"])),
  firstYear: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1000), v.maxValue(9900))),
  types: v.optional(v.record(v.string(), v.picklist(["text", "number", "date"]))),
  headerRow: v.optional(v.union([rowNumber(), v.literal("none")])),
  lastRow: v.optional(rowNumber()),
  keep: v.optional(v.array(rowNumber())),
  skip: v.optional(v.array(rowNumber())),
  merged: v.optional(v.picklist(["repeat", "once"])),
  formulas: v.optional(v.picklist(["stored", "empty"])),
});

export type TableOptions = v.InferOutput<v.ObjectSchema<ReturnType<typeof tableOptions>, undefined>>;
