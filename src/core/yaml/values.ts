// The plain values of workflow, team and case files, as people write them.
import * as v from "valibot";

export const text = v.pipe(v.union([v.string(), v.number()], "Expected text"), v.toString());
export const names = v.pipe(
  v.union([v.array(text), text], "Expected a name or a list of names"),
  v.transform((value) => [value].flat()),
);
export const count = (min: number) => v.pipe(v.number(), v.integer(), v.minValue(min));
export const flag = v.pipe(
  v.union(
    [v.boolean(), v.picklist(["yes", "no", "on", "off", "Yes", "No", "On", "Off"])],
    "Expected true or false",
  ),
  v.transform((value) => /^(true|yes|on)$/i.test(String(value))),
);
