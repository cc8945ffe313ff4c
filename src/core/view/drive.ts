import type { MaybePromise } from "../async.js";
import { VictorError } from "../errors.js";
import type { RunEvent } from "../journal/events.js";
import type { Answers } from "../journal/program.js";
import type { Outcome } from "../journal/turns.js";
import { checkOptions } from "../options.js";
import { answersTo, type Prompt, promptOf, type Reply } from "./prompts.js";

/** Tells `driveRun()` how to resume the run, show its events and ask a person. */
export interface DriveOptions<Result> {
  /** Continues the run, such as with `agent.resumeStream(thread, answers)`. */
  resume(answers: Answers): AsyncIterable<RunEvent<Result>>;
  /** Is called with each event. If it returns a promise, the next event waits for that. */
  onEvent?(event: RunEvent<Result>): MaybePromise<unknown>;
  /** Asks what a pause waits for, and returns the replies by interrupt id. With none, the run stays paused. */
  ask(prompts: Prompt[]): MaybePromise<Readonly<Record<string, Reply | undefined>> | undefined>;
}

/**
 * Reads a run's stream to its end. Each time that the run pauses, it asks the person through `ask` and
 * resumes with the replies. It returns the last result.
 */
export async function driveRun<Result extends Outcome>(
  first: AsyncIterable<RunEvent<Result>>,
  options: DriveOptions<NoInfer<Result>>,
): Promise<Result> {
  checkOptions("driveRun()", options, ["resume", "onEvent", "ask"]);
  for (let stream = first; ; ) {
    let end: RunEvent<Result> | undefined;
    for await (const event of stream) {
      await options.onEvent?.(event);
      end = event;
    }
    // A stream of this library has thrown by now. One from a server only tells of its error.
    if (end?.type === "error") throw new VictorError(end.code, end.message);
    if (end?.type !== "stream_end")
      throw new VictorError("run_failed", "The stream ended before its run did.");

    const prompts = end.result.interrupts.map(promptOf);
    const answers = prompts.length ? answersTo(prompts, (await options.ask(prompts)) ?? {}) : {};
    if (!Object.keys(answers).length) return end.result;
    stream = options.resume(answers);
  }
}
