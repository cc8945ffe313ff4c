import { invalidArgument, VictorError } from "../errors.js";
import { contextOf, type RunContext } from "../journal/context.js";
import type { Draft, History } from "../journal/entry.js";
import type { Program } from "../journal/program.js";
import type { Environment } from "../journal/scope.js";
import type { StopReason } from "../journal/turns.js";
import { turnsOf } from "../journal/turns.js";
import type { UserPart } from "../ports/message.js";
import type { Usage } from "../ports/model.js";
import { loop } from "./loop.js";
import { answerOf, outputInstruction, readOutput } from "./output.js";
import { describeSchema, type Schema } from "./schema.js";
import { Session, usageOf } from "./session.js";
import type { Settings } from "./settings.js";
import type { Steering } from "./steering.js";
import { closeOpenCalls } from "./tool-calls.js";
import { middlewareOf, Turn } from "./turn.js";

export interface AgentReport<Output> {
  /** The text of the model's latest reply. */
  text: string;
  /** The answer as the `output` schema parsed it, once the run is done. */
  output?: Output;
  /** Of the whole turn, with its subagents and across resumes. */
  usage: Usage;
}

/** `problem` says why a turn that is done has no `output`, although one is wanted. */
export async function reportOn<Output>(
  history: History,
  schema: Schema<Output> | undefined,
  session = new Session(history),
): Promise<{ report: AgentReport<Output>; problem?: string }> {
  const report: AgentReport<Output> = { text: answerOf(session), usage: usageOf(history) };
  if (!(schema ?? session.turn.output) || turnsOf(history).at(-1)?.ending?.status !== "done")
    return { report };
  const { value: output, problem } = await readOutput(session, schema);
  return problem === undefined ? { report: { ...report, output } } : { report, problem };
}

const fold = (history: History) => new Session(history).fold();

/** A turn with no input and no reply, in which middleware shortens the prompt. */
export function compactionProgram(settings: Settings): Program<object> {
  const compact = settings.use.find((middleware) => middleware.compact)?.compact;
  if (!compact)
    throw invalidArgument("compact() needs a model whose window is known, or fitContext() in `use`.");
  return {
    kind: "agent",
    fold,
    begin: (history) => closeOpenCalls(new Session(history)),
    advance: async (scope) => void (await new Turn(scope, settings).hook("compact", compact)),
    report: () => ({}),
  };
}

/** One run of an agent. It has `input` unless it is a resume. */
export function agentProgram<Output>(
  settings: Settings,
  steering: Steering,
  input: readonly UserPart[] | undefined,
  schema: Schema<Output> | undefined,
): Program<AgentReport<Output>> {
  const output = schema && describeSchema(schema, "output");
  const parts = input && (output ? [...input, outputInstruction(output)] : input);
  const begin = async (history: History, environment: Environment) => {
    let drafts: Draft[] = [...closeOpenCalls(new Session(history)), ["agent.input", { parts, output }]];
    for (const { guard } of middlewareOf(settings, environment))
      if (guard) drafts = await guard.admit(drafts, environment, settings.model);
    return drafts;
  };
  return {
    kind: "agent",
    fold,
    begin: parts && begin,
    advance(scope) {
      const turn = new Turn(scope, settings);
      const takeSteering = () =>
        scope.parent ? [] : steering.take(scope.run.journal.thread, scope.run.turn.owner);
      const wrappers = turn.middleware.flatMap(({ run }) => run ?? []);
      // One for all the wrappers, so that their questions and changes are numbered apart.
      const ctx = wrappers.length ? contextOf(scope) : undefined;
      const through = (index: number): Promise<StopReason | undefined> =>
        wrappers[index]?.(turn.contextFor(ctx as RunContext), () => through(index + 1)) ??
        loop(turn, { output: schema, takeSteering });
      return through(0);
    },
    async report(history) {
      const { report, problem } = await reportOn(history, schema);
      if (problem === undefined) return report;
      throw new VictorError(
        "invalid_output",
        `This turn was answered earlier, and that answer does not match the output schema: ${problem}. Run it again with a new key.`,
      );
    },
  };
}
