import { invalidArgument, VictorError } from "../errors.js";
import { contextOf, type RunContext } from "../journal/context.js";
import type { Draft, History } from "../journal/entry.js";
import type { Program } from "../journal/program.js";
import type { Scope } from "../journal/scope.js";
import type { StopReason } from "../journal/turns.js";
import { turnsOf } from "../journal/turns.js";
import type { Json } from "../json.js";
import type { UserPart } from "../ports/message.js";
import type { Usage } from "../ports/model.js";
import { type Admission, admit, inputContextOf } from "./admission.js";
import { type AgentInput, partsOf } from "./input.js";
import { loop } from "./loop.js";
import { answerOf, outputInstruction, readOutput } from "./output.js";
import { type PastMessage, pastDraft } from "./past.js";
import { describeSchema, type Schema } from "./schema.js";
import { Session, usageOf } from "./session.js";
import type { Settings } from "./settings.js";
import type { Steering } from "./steering.js";
import { changeDetails } from "./stored/details.js";
import { unnumberMarks } from "./stored/marks.js";
import { closeOpenCalls } from "./tool-calls.js";
import { announce, middlewareOf, Turn } from "./turn.js";

export interface AgentReport<Output> {
  /** The text of the model's latest reply. */
  text: string;
  /** The answer as the `output` schema parsed it, once the run is done. */
  output?: Output;
  /** The tokens and cost of the whole turn, with its subagents and across resumes. */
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
  const middleware = settings.use.find(({ compact }) => compact);
  if (!middleware)
    throw invalidArgument("compact() needs a model whose window is known, or fitContext() in `use`.");
  return {
    kind: "agent",
    fold,
    begin: (history) => closeOpenCalls(new Session(history)),
    async advance(scope) {
      const turn = new Turn(scope, settings);
      await turn.hook("compact", (ctx) => middleware.compact?.(turn.contextFor(middleware, ctx)));
      return undefined;
    },
    report: () => ({}),
  };
}

/** A turn with no input and no reply, which takes back the turns after the first `turn`. */
export function rewindProgram(turn: number): Program<object> {
  return {
    kind: "agent",
    async begin(history, scope) {
      if (!history.entries.length)
        throw new VictorError("thread_not_found", "There is no such thread to rewind.");
      const session = new Session(history);
      const drafts = [...closeOpenCalls(session), rewindDraft(session, turn)];
      await rewindDetails(scope, turn);
      return drafts;
    },
    advance: async () => undefined,
    report: () => ({}),
  };
}

/** Neither the title nor a turn's mark is taken from what is rewound. */
async function rewindDetails({ run: { journal } }: Scope, turn: number): Promise<void> {
  const { store, thread } = journal;
  await unnumberMarks(store, thread, turn);
  if (!turn) await changeDetails(store, thread, (old) => ({ ...old, from: journal.length }));
}

function rewindDraft({ turns }: Session, turn: number): Draft {
  if (turn > turns) throw invalidArgument(`The thread has ${turns} turns, so it cannot keep ${turn}.`);
  return ["agent.rewind", { turn }];
}

/** What a new turn begins with. */
export interface Beginning {
  admit: Admit;
  rewind?: number;
  history?: readonly PastMessage[];
  /** Whether the input is one that `ctx.schedule` gave. */
  isWaking?: boolean;
}

async function openingOf(
  settings: Settings,
  beginning: Beginning,
  session: Session,
  scope: Scope,
): Promise<Draft[]> {
  const { rewind, history, isWaking } = beginning;
  const drafts = closeOpenCalls(session);
  if (rewind !== undefined) drafts.push(rewindDraft(session, rewind));
  if (history && session.runs)
    throw invalidArgument(
      '"history" is for a new thread, and this one has messages of its own. Leave it out.',
    );
  if (history) drafts.push(await pastDraft(history, (parts) => admitting(settings, parts)(scope)));
  for (const [type, data] of (await beginning.admit(scope)).drafts)
    drafts.push([type, isWaking && type === "agent.input" ? { ...data, isScheduled: true } : data]);
  if (rewind !== undefined && session.turns) await rewindDetails(scope, rewind);
  return drafts;
}

/** Shows an input to the `input` hooks. `own` is what its sender gave, where it joins another's run. */
export type Admit = (scope: Scope, own?: { context?: unknown; metadata?: unknown }) => Promise<Admission>;

/** The hooks see the input once, also if it was meant to steer a run and then gets a turn of its own. */
export function admitting(settings: Settings, input: readonly UserPart[], schema?: Schema): Admit {
  const output = schema && describeSchema(schema, "output");
  const parts = output ? [...input, outputInstruction(output)] : input;
  let admission: Admission | undefined;
  return async (scope, own) => {
    const middleware = settings.hasNoModel ? [] : middlewareOf(settings, scope.environment);
    const ctx = inputContextOf(scope);
    const given = { context: own?.context ?? ctx.context, metadata: own?.metadata ?? ctx.metadata };
    admission ??= await admit(parts, output, middleware, { ...ctx, ...given });
    return admission;
  };
}

/** One run of an agent. It has a `beginning` unless it is a resume. */
export function agentProgram<Output>(
  settings: Settings,
  beginning: Beginning | undefined,
  schema?: Schema<Output>,
  steering?: Steering,
): Program<AgentReport<Output>> {
  let before: Session;
  return {
    kind: "agent",
    // A rewind needs the turns before a snapshot.
    fold: beginning?.rewind === undefined ? fold : undefined,
    begin:
      beginning &&
      ((history, scope) => {
        before = new Session(history);
        return openingOf(settings, beginning, before, scope);
      }),
    checkInput: (input) => void partsOf(input as AgentInput),
    announce(scope, drafts) {
      if (!scope.environment.listener) return;
      for (const [type, data] of [["run.start", {}], ...drafts] as Draft[])
        announce(scope, before, { type, data: data as Json });
    },
    advance(scope) {
      const turn = new Turn(scope, settings);
      const wrappers = turn.having("run");
      // One for all the wrappers, so that their questions and changes are numbered apart.
      const ctx = wrappers.length ? contextOf(scope) : undefined;
      const through = (index: number): Promise<StopReason | undefined> =>
        wrappers[index]?.run(turn.contextFor(wrappers[index], ctx as RunContext), () => through(index + 1)) ??
        loop(turn, { output: schema, steering: scope.parent ? undefined : steering });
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
