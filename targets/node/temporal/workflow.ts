// This runs in Temporal's sandbox, and is replayed from old histories: a change to its commands needs `patched`.
import {
  ActivityCancellationType,
  type ActivityOptions,
  ApplicationFailure,
  allHandlersFinished,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  defineUpdate,
  log,
  ParentClosePolicy,
  proxyActivities,
  type QueryDefinition,
  type SignalDefinition,
  setHandler,
  sleep,
  startChild,
  workflowInfo,
} from "@temporalio/workflow";
import type { Answers } from "../../../src/core/journal/program.js";
import type { Activities, Advance, Advanced, Delivery, Standing } from "./protocol.js";

export type { Delivery, Standing };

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
  /** @internal In place of `input`: the time of the scheduled turn that this workflow is for. */
  at?: number;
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
/** The Temporal signal that gives a value to the run's `ctx.waitFor(name)`, now or when it comes to that. */
export const deliverSignal: SignalDefinition<[Delivery]> = defineSignal<[Delivery]>("victor.deliver");
/**
 * The Temporal query that returns the status of a `victorRun` workflow, and the ids of the interrupts that it
 * waits on.
 */
export const standingQuery: QueryDefinition<Standing> = defineQuery<Standing>("victor.standing");

interface Waiting extends Pick<Advance, "answers" | "wake"> {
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
  const { runnable, input, thread = workflowId, metadata, activity, at } = request;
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
  let deliveries = 0;
  setHandler(deliverSignal, (given) => {
    // With a key, it counts once however often its activity is tried.
    const signal = { ...given, key: given?.key ?? `${originalExecutionRunId} ${deliveries++}` };
    queue.push({ wake: { signal }, reject: (error) => log.warn(`A signal was not taken. ${error}`) });
  });
  setHandler(
    answerUpdate,
    (answers) => new Promise((resolve, reject) => queue.push({ answers, resolve, reject })),
  );

  let scheduled: Advanced["scheduled"];
  async function advance(step: Pick<Advance, "start" | "answers" | "wake">): Promise<Advanced["refused"]> {
    standing = running;
    const { refused, scheduled: next, ...reached } = await victorAdvance({ runnable, thread, ...step });
    [standing, scheduled] = [reached, next];
    return refused;
  }

  try {
    if (at !== undefined) await sleep(untilJustAfter(at));
    await advance(at === undefined ? { start: { input, key, metadata } } : { wake: {} });
    while (standing.status === "paused") {
      const { wakeAt } = standing;
      const hasNews = () => queue.length > 0;
      await (wakeAt === undefined ? condition(hasNews) : condition(hasNews, untilJustAfter(wakeAt)));
      const [{ answers = {}, wake } = { wake: {} } as Waiting] = queue;
      const taken = queue.length;
      const refused = await advance(wake ? { wake } : { answers });
      const waiting = taken ? queue.shift() : undefined;
      if (refused) waiting?.reject(ApplicationFailure.nonRetryable(refused.message, refused.code));
      else waiting?.resolve?.(standing);
    }
    if (scheduled)
      await handOver({ runnable, thread, activity, input: null, at: scheduled.at }, scheduled.key);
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

/** If a worker's clock is behind, nothing is due yet, and the next try must not come at once. */
const untilJustAfter = (time: number) => Math.max(time - Date.now(), 0) + 200;

/** A scheduled turn gets a workflow of its own, so that this one's id is free for the thread's next message. */
async function handOver(request: RunRequest, workflowId: string): Promise<void> {
  if (workflowId === workflowInfo().workflowId) await continueAsNew<typeof victorRun>(request);
  await startChild(victorRun, {
    args: [request],
    workflowId,
    parentClosePolicy: ParentClosePolicy.ABANDON,
  }).catch((error) => error?.name === "WorkflowExecutionAlreadyStartedError" || Promise.reject(error));
}
