import { messageOf, VictorError } from "../errors.js";
import { contextOf, type RunContext } from "../journal/context.js";
import type { Draft } from "../journal/entry.js";
import { Halt, Pause, type Scope, settle } from "../journal/scope.js";
import { type Json, toJson } from "../json.js";
import { stopwatch } from "../time.js";
import { consentTo, editedArguments } from "./approval.js";
import { checkedCall, checkedOutcome } from "./check-hooks.js";
import { withDefaults } from "./defaults.js";
import { withBase64 } from "./input.js";
import type { ToolCall, ToolOutcome } from "./middleware.js";
import { asOrdinaryJson } from "./ordinary-values.js";
import { readArguments, validate } from "./schema.js";
import type { Call, ResultData, Session } from "./session.js";
import { callScopeName } from "./told.js";
import { onlyReads, type Tool } from "./tool.js";
import type { Turn } from "./turn.js";

export const MOVED_ON = "This call did not run: the user moved on.";
export const NO_SUCH_TOOL = "There is no tool";
const OUTCOME_UNKNOWN =
  "This call was interrupted, and its outcome is unknown. Check whether it took effect before you repeat it.";

/** What a tool returned, by the JSON that it became. Its `toModelOutput` is written for the former. */
const originals = /* @__PURE__ */ new WeakMap<object, unknown>();

const failure = (output: string): ToolOutcome => ({ output, isError: true });

/**
 * Gives every open call of the latest reply a result. Neighbours that only read run together, and all
 * others in order. Calls behind a pause do not run, but their approvals are asked for along with it.
 */
export async function runCalls(turn: Turn): Promise<void> {
  let paused = false;
  for (const wave of wavesOf(turn)) {
    try {
      await settle(wave.map((call) => runCall(turn, call, paused)));
    } catch (error) {
      if (!(error instanceof Pause)) throw error;
      paused = true;
    }
  }
  if (paused) throw new Pause();
}

/** Results for the calls that a stop, a crash or a declined pause left open, so that new input can follow. */
export function closeOpenCalls(session: Session): Draft[] {
  return session.openCalls.map(({ index, progress }) => {
    const output = progress === "new" ? MOVED_ON : OUTCOME_UNKNOWN;
    return ["tool.result", { call: index, output, isError: true }];
  });
}

function wavesOf({ session, settings }: Turn): Call[][] {
  const waves: Call[][] = [];
  let reading = false;
  for (const call of session.openCalls) {
    const tool = settings.toolbox.byName.get(call.name);
    const reads = !!tool && onlyReads(tool);
    if (reads && reading) waves.at(-1)?.push(call);
    else waves.push([call]);
    reading = reads;
  }
  return waves;
}

/** With `onlyAsk`, the call goes as far as its approval and no further. */
async function runCall(turn: Turn, call: Call, onlyAsk: boolean): Promise<void> {
  const { id, name, index } = call;
  const tool = turn.settings.toolbox.byName.get(name);
  if (onlyAsk && !tool?.needsApproval) return;

  turn.scope.signal.throwIfAborted();
  const elapsed = stopwatch();
  const scope = turn.child(callScopeName(name, turn.session.replies, index));
  const edited = editedArguments(scope);
  const parsed = edited === undefined ? readArguments(call, turn.settings.toolbox.specs) : { value: edited };
  const args = parsed.problem ? call.arguments : (parsed.value as Json);
  turn.scope.emit({ type: "tool_call", id, name, args: args ?? call.arguments, callPath: scope.path });

  let outcome: ToolOutcome;
  if (call.progress === "started" && !mayRunAgain(tool, scope)) outcome = failure(OUTCOME_UNKNOWN);
  else if (!tool) {
    const names = [...turn.settings.toolbox.byName.keys()].join(", ") || "none";
    outcome = failure(`${NO_SUCH_TOOL} "${name}". The tools are: ${names}.`);
  } else if (parsed.problem) outcome = failure(`Invalid arguments: ${parsed.problem}`);
  else outcome = await throughMiddleware(turn, call, scope, { id, tool, args }, onlyAsk);

  const result = resultOf(tool, outcome, index);
  // The model would otherwise believe that its own arguments were used.
  if (edited !== undefined)
    result.shown = { argumentsEditedTo: edited, result: result.shown ?? result.output };
  const figures = { ...scope.remarks, durationMs: elapsed() };
  turn.record("tool.result", { ...result, ...figures });
  const { output, isError = false } = result;
  turn.scope.emit({ type: "tool_result", id, name, output, isError, ...figures });
}

/** A subagent's call is safe to enter again, since the journal knows how far it got. */
function mayRunAgain(tool: Tool | undefined, scope: Scope): boolean {
  return (
    !!tool && (tool.idempotent || onlyReads(tool) || scope.entries.some(({ type }) => type === "run.start"))
  );
}

async function throughMiddleware(turn: Turn, call: Call, scope: Scope, first: ToolCall, onlyAsk: boolean) {
  const ctx = contextOf(scope);
  let executing = false;
  const wrappers = turn.having("tool");
  const through = (index: number, toolCall: ToolCall): Promise<ToolOutcome> =>
    asOutcome(scope, async () => {
      const wrapper = wrappers[index];
      const next = async (changed: ToolCall) => through(index + 1, checkedCall(changed));
      if (wrapper)
        return checkedOutcome(
          await inMiddleware(scope, () => wrapper.tool(toolCall, turn.contextFor(wrapper, ctx), next)),
        );
      return execute(toolCall, scope, ctx, async () => {
        scope.paused ||= onlyAsk;
        if (scope.paused) throw new Pause();
        turn.record("tool.start", { call: call.index, effects: toolCall.tool.effects });
        turn.scope.emit({ type: "tool_start", id: call.id });
        await scope.commit();
        executing = true;
      });
    });

  try {
    return await scope.visit(() => through(0, first));
  } catch (error) {
    // Such a call is safe to enter again, unlike one that was cut off at work.
    const resumable = error instanceof Pause || !executing;
    if (resumable && call.progress === "started") turn.record("tool.pause", { call: call.index });
    throw error;
  }
}

async function execute(call: ToolCall, scope: Scope, ctx: RunContext, start: () => Promise<void>) {
  // Before the preview too, which may hold the data or fail with it.
  scope.keepLocal(call.tool.localOnly);
  const checked = await validate(call.tool.input, call.args);
  if (checked.problem !== undefined) return failure(`Invalid arguments: ${checked.problem}`);
  const consent = await consentTo(call, checked.value as never, scope, ctx);
  if (consent.outcome) return consent.outcome;
  await start();
  scope.argumentsOfCall = () => withDefaults(call.tool.input, call.args, consent.input);
  const returned = await call.tool.execute(consent.input, ctx);
  // Here, so that middleware and rules see what will be stored.
  const output = asOrdinaryJson(withBase64(returned));
  if (output !== returned && typeof output === "object" && output) originals.set(output, returned);
  return { output };
}

/** Middleware whose store has failed cannot do its job, so that ends the run and is no result for the model. */
async function inMiddleware(scope: Scope, work: () => Promise<ToolOutcome>): Promise<ToolOutcome> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof VictorError && error.code === "store_failed"
      ? scope.run.journal.fail(error)
      : error;
  }
}

/** What a tool throws is its result. An abort, a pause, a stop and a failing store are the run's own. */
async function asOutcome(scope: Scope, work: () => Promise<ToolOutcome>): Promise<ToolOutcome> {
  try {
    return await work();
  } catch (error) {
    if (scope.signal.aborted || scope.paused || error instanceof Halt) throw error;
    if (error instanceof VictorError && error.code === "not_serializable") throw error;
    return failure(messageOf(error));
  }
}

function resultOf(tool: Tool | undefined, outcome: ToolOutcome, call: number): ResultData {
  const output = toJson(asOrdinaryJson(outcome.output) ?? null, `The output of ${tool?.name}`) as Json;
  return { call, output, shown: shownOf(tool, outcome) as Json, isError: outcome.isError };
}

/**
 * Returns what the model is shown in place of a call's output: the outcome's `shown`, or else what the tool's
 * `toModelOutput` makes of it. It returns `undefined` if the model is shown the output itself.
 */
export function shownOf(tool: Tool | undefined, { output, shown, isError }: ToolOutcome): unknown {
  try {
    const original = originals.get(output as object) ?? output;
    return asOrdinaryJson(withBase64(shown ?? (isError ? undefined : tool?.toModelOutput?.(original))));
  } catch {
    // The call did run, so the model gets its whole output and not an error that invites a second call.
    return undefined;
  }
}
