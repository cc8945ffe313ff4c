import type { ModelReply } from "../../../core/ports/model.js";

/** A shorter prompt is read again in moments, and would push out a checkpoint that matters. */
export const MIN_CHECKPOINT_TOKENS = 256;
/** After calls, the next request is usually moments away. It is late when a tool is slow or waits for a person. */
const IDLE_MS = { afterAnswer: 500, afterCalls: 5000 };

/** Work that is put off until a model has nothing else to do, so that no answer waits for it. It may fail. */
export class IdleTask {
  #timer: ReturnType<typeof setTimeout> | undefined;
  #running: Promise<void> | undefined;

  constructor(private readonly work: () => Promise<void>) {}

  startAfter({ parts }: Pick<ModelReply, "parts">): void {
    this.cancel();
    const hasCalls = parts.some(({ type }) => type === "tool_call");
    this.#timer = setTimeout(() => this.flush(), hasCalls ? IDLE_MS.afterCalls : IDLE_MS.afterAnswer);
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  /** Waits for the work if it has begun. */
  async ended(): Promise<void> {
    await this.#running;
  }

  /** Does the work now if it is due, and waits for it. */
  async flush(): Promise<void> {
    if (this.#timer) this.#running = this.work().catch(() => {});
    this.cancel();
    await this.#running;
  }
}
