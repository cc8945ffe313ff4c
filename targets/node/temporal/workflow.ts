// This runs in Temporal's sandbox, and is replayed from old histories: a change to its commands needs `patched`.
import {
  ActivityCancellationType,
  type ActivityOptions,
  ApplicationFailure,
  allHandlersFinished,
  condition,
  defineQuery,
  defineSignal,
  defineUpdate,
  log,
  proxyActivities,
  type QueryDefinition,
  type SignalDefinition,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import type { Answers } from "../../../src/core/journal/program.js";
import type { Activities, Standing } from "./protocol.js";

export type { Standing };

/** The argument of the Temporal workflow `victorRun`: what to run, and on which input. */
export interface RunRequest {
  /** A name that `temporalActivities` was given. */
  runnable: string;
  /** The input for that agent, graph or team. */
  input: unknown;
  /** The thread to run in. The default is the workflow's id. */
  thread?: string;
  /** JSON that tools and nodes get as `ctx.metadata`. */
  metadata?: unknown;
  /**
   * Temporal's options for the activity. They replace the defaults: a heartbeat within 30 s, a day for each
   * stretch between pauses, and ten attempts.
   */
  activity?: ActivityOptions;
}

/**
 * The Temporal signal that answers a paused run, by interrupt id. Answers that are refused are only logged.
 */
export const answerSignal: SignalDefinition<[Answers]> = defineSignal<[Answers]>("victor.answer");
/**
 * The Temporal update that answers a paused run, by interrupt id, and waits for its next pause or its end. It
 * fails if the answers are refused. With no answers, it only waits.
 */
export const answerUpdate: ReturnType<typeof defineUpdate<Standing, [Answers]>> = defineUpdate<
  Standing,
  [Answers]
>("victor.answer");
/**
 * The Temporal query that returns the status of a `victorRun` workflow, and the ids of the interrupts that it
 * waits on.
 */
export const standingQuery: QueryDefinition<Standing> = defineQuery<Standing>("victor.standing");

interface Waiting {
  answers: Answers;
  resolve?(standing: Standing): void;
  reject(error: unknown): void;
}

/**
 * The Temporal workflow that takes one run of an agent, a graph or a team to its end, through every crash and
 * pause.
 */
export async function victorRun(request: RunRequest): Promise<Standing> {
  const { workflowId, cronSchedule, firstExecutionRunId, originalExecutionRunId } = workflowInfo();
  // A retry goes on with the same turn. But a cron's firings are one chain too, and each needs a turn of its own.
  // https://docs.temporal.io/workflow-execution/workflowid-runid
  const key = cronSchedule ? originalExecutionRunId : firstExecutionRunId;
  const { runnable, input, thread = workflowId, metadata, activity } = request;
  const { victorAdvance } = proxyActivities<Activities>({
    heartbeatTimeout: "30 s",
    startToCloseTimeout: "1 day",
    retry: { maximumAttempts: 10 },
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    ...activity,
  });

  const running: Standing = { thread, status: "running", pending: [] };
  let standing = running;
  const queue: Waiting[] = [];
  setHandler(standingQuery, () => standing);
  setHandler(answerSignal, (answers) => {
    queue.push({ answers, reject: (error) => log.warn(`Answers were not taken. ${error}`) });
  });
  setHandler(
    answerUpdate,
    (answers) => new Promise((resolve, reject) => queue.push({ answers, resolve, reject })),
  );

  try {
    standing = await victorAdvance({ runnable, thread, start: { input, key, metadata } });
    while (standing.status === "paused") {
      await condition(() => queue.length > 0);
      standing = running;
      const { refused, ...reached } = await victorAdvance({
        runnable,
        thread,
        answers: queue[0]?.answers ?? {},
      });
      standing = reached;
      const { resolve, reject } = queue.shift() as Waiting;
      if (refused) reject(ApplicationFailure.nonRetryable(refused.message, refused.code));
      else resolve?.(standing);
    }
    return standing;
  } finally {
    for (const { answers, resolve, reject } of queue) {
      const onlyWaits = !Object.keys(answers ?? {}).length && standing !== running;
      if (onlyWaits) resolve?.(standing);
      else reject(ApplicationFailure.nonRetryable("The run has ended.", "run_ended"));
    }
    await condition(allHandlersFinished);
  }
}
