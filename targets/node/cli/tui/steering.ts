import type { Agent } from "../../../../src/core/agent/agent.js";
import type { InputPart } from "../../../../src/core/agent/input.js";
import type { Middleware } from "../../../../src/core/agent/middleware.js";

export interface Typed {
  text: string;
  parts: InputPart[];
}

/** What was typed while a turn runs. The turn takes it before its next step, and what it does not take stays here. */
export class Steering {
  readonly waiting: Typed[] = [];
  /** Present while a run can take messages. */
  #open: { offer(typed: Typed): void } | undefined;

  add(typed: Typed): void {
    this.waiting.push(typed);
    this.#open?.offer(typed);
  }

  /** Call it when the run tells of a message. Returns the one that it has taken, if that was ours. */
  taken(): Typed | undefined {
    return this.waiting.shift();
  }

  /** An offer is withdrawn before the run gives up its thread, so it never starts a turn that nobody follows. */
  middleware(agent: () => Agent): Middleware {
    return {
      run: async ({ thread }, next) => {
        const withdrawn = new AbortController();
        const options = { thread, ifBusy: "steer", signal: withdrawn.signal } as const;
        this.#open = {
          offer: ({ parts }) =>
            void agent()
              .run(parts, options)
              .catch(() => {}),
        };
        for (const typed of this.waiting) this.#open.offer(typed);
        try {
          return await next();
        } finally {
          this.#open = undefined;
          withdrawn.abort();
        }
      },
    };
  }
}
