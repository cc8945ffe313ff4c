import * as v from "valibot";
import type { MaybePromise } from "../async.js";
import { messageOf } from "../errors.js";
import type { Model } from "../ports/model.js";
import { ask } from "./ask.js";
import { cohensKappa, krippendorffsAlpha, type Label } from "./statistics/agreement.js";

const TRUSTED_ALPHA = 0.7;
const PREFERENCE = v.object({ reason: v.string(), better: v.picklist(["first", "second", "neither"]) });

/** How well a judge agrees with labels that you trust, as `calibrate()` measured it. */
export interface Calibration {
  /** Cohen's kappa: 1 is full agreement, and 0 is no better than chance. */
  kappa: number;
  /** Krippendorff's alpha, which is read in the same way. */
  alpha: number;
  /** Whether alpha is at least 0.7. An item that the judge failed on makes it false. */
  trusted: boolean;
  /** The indexes of the items for which the judge gave another label. */
  disagreements: number[];
  /** The items on which the judge failed, each by its index. */
  errors: { item: number; message: string }[];
}

/** Runs a judge on items whose labels you trust, and measures how well it agrees with them. */
export async function calibrate<Item extends { label: Label }>(
  judge: (item: Omit<Item, "label">) => MaybePromise<Label>,
  items: readonly Item[],
  {
    level,
    onProgress,
  }: {
    level?: "nominal" | "ordinal" | "interval";
    onProgress?(progress: { done: number; total: number }): void;
  } = {},
): Promise<Calibration> {
  const [wanted, given]: [Label[], Label[]] = [[], []];
  const found: Pick<Calibration, "disagreements" | "errors"> = { disagreements: [], errors: [] };
  for (const [item, { label, ...unlabelled }] of items.entries()) {
    try {
      const said = await judge(unlabelled);
      if (typeof said !== typeof label)
        throw new Error(`The judge gave ${typeof said}, and the label is ${typeof label}.`);
      wanted.push(label);
      given.push(said);
      if (said !== label) found.disagreements.push(item);
    } catch (error) {
      found.errors.push({ item, message: messageOf(error) });
    }
    onProgress?.({ done: item + 1, total: items.length });
  }
  const [kappa, alpha] = wanted.length
    ? [cohensKappa(wanted, given), krippendorffsAlpha([wanted, given], level)]
    : [NaN, NaN];
  return { kappa, alpha, trusted: alpha >= TRUSTED_ALPHA && !found.errors.length, ...found };
}

/**
 * Asks a model which of two answers does a task better. It asks in both orders, and if the choice changes
 * with the order, the result is a tie.
 */
export async function prefer(
  model: Model,
  { task, a, b }: { task: string; a: string; b: string },
  options: { signal?: AbortSignal } = {},
) {
  const judged = async (first: string, second: string) => {
    const quoted = Object.entries({ Task: task, First: first, Second: second }).map(
      ([name, text]) => `${name}: ${JSON.stringify(text)}`,
    );
    return (
      await ask(model, `${quoted.join("\n")}\n\nWhich answer does the task better?`, PREFERENCE, options)
    ).better;
  };
  const forward = ({ first: "a", second: "b", neither: "tie" } as const)[await judged(a, b)];
  const backward = ({ first: "b", second: "a", neither: "tie" } as const)[await judged(b, a)];
  return { winner: forward === backward ? forward : "tie", isConsistent: forward === backward };
}
