import { backoff, sleep } from "../async.js";
import { VictorError } from "../errors.js";
import { getOrCreate } from "../get-or-create.js";
import { noteRetry } from "../journal/retry.js";
import type { Scope } from "../journal/scope.js";
import { canonicalJson, tryParseJson } from "../json.js";
import type { Step } from "./session.js";

const FIRST_RETRY_MS = 500;
/** A server that asks for a longer wait gets none: the caller hears of it, with `retryAfterMs`. */
const LONGEST_RETRY_MS = 60_000;
const LOOP_REPEATS = 3;
const LONGEST_LOOP = 3;

/** The retry allowance of one model call, which the loop and every model wrapper share. */
export class Retries {
  attempt = 1;
  /** The name of the model that is being asked. */
  model: string | undefined;

  constructor(
    private readonly scope: Scope,
    private readonly allowed: number,
  ) {}

  async spend(error: VictorError, delayMs: number): Promise<void> {
    const { scope } = this;
    scope.signal.throwIfAborted();
    if (this.attempt > this.allowed || delayMs > LONGEST_RETRY_MS) throw error;
    this.announce(error, delayMs);
    await sleep(delayMs, scope.signal);
  }

  /** Withdraws what was streamed, since another try follows. */
  announce({ code, message }: VictorError, delayMs: number, plan = ""): void {
    const { scope, model } = this;
    noteRetry(scope, { attempt: this.attempt++, delayMs, code, message: message + plan, model });
  }

  async around<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof VictorError && error.retryable)) throw error;
        await this.spend(error, error.retryAfterMs ?? backoff(this.attempt, FIRST_RETRY_MS));
      }
    }
  }
}

/**
 * Whether the latest steps are one cycle, of up to three steps, three times over. A step that gets a new
 * result is progress, so polling and paging are not loops.
 */
export function isLooping(steps: readonly Step[]): boolean {
  for (let period = 1; period <= LONGEST_LOOP && period * LOOP_REPEATS <= steps.length; period++) {
    const window = steps.slice(-period * LOOP_REPEATS);
    if (window.slice(period).every((step, index) => repeats(step, window[index] as Step))) return true;
  }
  return false;
}

function repeats(a: Step, b: Step): boolean {
  return a.calls.length > 0 && fingerprint(a) === fingerprint(b);
}

const fingerprints = /* @__PURE__ */ new WeakMap<Step, string>();

/** The same for steps with the same calls and results, whatever their order, spacing and order of keys. */
function fingerprint(step: Step): string {
  return getOrCreate(fingerprints, step, () =>
    step.calls
      .map(({ name, arguments: text, result }) => {
        // Longer arguments may nest too deeply to be compared as values.
        const args = text.length < 2000 ? (tryParseJson(text) ?? text) : text;
        return canonicalJson([name, args, result?.text]);
      })
      .sort()
      .join(),
  );
}
