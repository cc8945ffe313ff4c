import { textOf } from "../ports/message.js";
import type { ModelCall, ModelReply } from "../ports/model.js";
import type { Rule, StreamFilter } from "./rule.js";

const PARTS = { thinking: "thinking", content: "text" } as const;
type Delta = keyof typeof PARTS;

/** Stands between a model and the stream. */
export class Screen {
  readonly #rules: Rule[] = [];
  #call: ModelCall | undefined;
  #lanes: Partial<Record<Delta, { filters: StreamFilter[]; shown: string }>> = {};

  /** They come before those that were added earlier, as their policy judges first. */
  add(rules: readonly Rule[]): void {
    this.#rules.unshift(...rules);
  }

  /** Each attempt starts afresh, since a retry withdraws what was shown. */
  before(call: ModelCall): ModelCall {
    this.#call = call;
    this.#lanes = {};
    return {
      ...call,
      // A reply that is denied shows none of its calls.
      onCallDelta: undefined,
      onDelta: (type, piece) => {
        this.#lanes[type] ??= {
          filters: this.#rules.map((rule) => rule.stream?.() ?? (() => "")),
          shown: "",
        };
        const lane = this.#lanes[type];
        const safe = lane.filters.reduce((text, filter) => filter(text), piece);
        lane.shown += safe;
        call.onDelta(type, safe);
      },
      retry: (error, delayMs) => {
        this.#lanes = {};
        return call.retry(error, delayMs);
      },
    };
  }

  /** Shows what was held back. */
  finish({ parts }: ModelReply): void {
    for (const type of ["thinking", "content"] as const) {
      const [text, shown] = [textOf(parts, PARTS[type]), this.#lanes[type]?.shown];
      if (shown === undefined) continue;
      let same = 0;
      while (same < shown.length && shown[same] === text[same]) same++;
      this.#call?.onDelta(type, text.slice(same));
    }
  }
}
