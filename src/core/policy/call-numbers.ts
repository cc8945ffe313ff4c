import type { TurnContext } from "../agent/middleware.js";
import type { Tool } from "../agent/tool.js";
import { getOrCreate } from "../get-or-create.js";
import { journalOf } from "../journal/access.js";
import type { Verdict } from "../journal/verdicts.js";
import type { CheckedCall } from "./rule.js";

class CallNumbers {
  readonly #numbers = new Map<string, CheckedCall["nth"]>();
  readonly #ofTool = new Map<string, number>();

  /** The same for a call however often it is asked. */
  numberOf(path: string, tool: string): CheckedCall["nth"] {
    return getOrCreate(this.#numbers, path, () => {
      const ofTool = (this.#ofTool.get(tool) ?? 0) + 1;
      this.#ofTool.set(tool, ofTool);
      return { inRun: this.#numbers.size + 1, ofTool };
    });
  }
}

/** Calls are numbered with no wait in between, so that those that run together cannot all be the last allowed. */
export function numberOf(turn: TurnContext, tool: Tool): CheckedCall["nth"] {
  const journal = journalOf(turn);
  const numbers = getOrCreate(turn.locals, `victor.callNumbers:${turn.topPath}`, () => {
    const resumed = new CallNumbers();
    for (const entry of journal.entries(turn.topPath)) {
      const { tool } = entry.data as unknown as Verdict;
      if (entry.type === "verdict" && tool) resumed.numberOf(entry.scope, tool);
    }
    return resumed;
  }) as CallNumbers;
  return numbers.numberOf(journal.path, tool.name);
}
