import type { Model } from "../../core/ports/model.js";

const MOST_BILLIONS = 4;

/** How many billion weights a model's name gives, as `qwen3:4b` and `granite-350m` do. */
export function billionsIn(id: string): number | undefined {
  const [, count, unit] = /(?<![\da-z.])(\d+(?:\.\d+)?)([bm])(?![a-z])/i.exec(id) ?? [];
  return unit === undefined ? undefined : Number(count) / (unit.toLowerCase() === "m" ? 1000 : 1);
}

/** Whether a model does better with its own calls. A cloud's model that names no size is taken to. */
export function isCapable({ id, local }: Model): boolean {
  const billions = billionsIn(id);
  return billions === undefined ? !local : billions > MOST_BILLIONS;
}
