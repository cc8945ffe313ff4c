import type { MaybePromise } from "../async.js";
import type { RunContext } from "../journal/context.js";
import type { StopReason } from "../journal/turns.js";
import type { Json } from "../json.js";
import type { Message, UserPart } from "../ports/message.js";
import type { Model, ModelReply, ModelRequest, ToolSpec, Usage } from "../ports/model.js";
import type { Judgement } from "./review.js";
import type { Tool } from "./tool.js";

/** What middleware sees of the turn that it takes part in. */
export interface TurnContext<Context = unknown, Metadata = unknown> extends RunContext<Context, Metadata> {
  readonly model: Model;
  /** The `path` of the topmost agent or graph that has this middleware. It differs from `path` where that is inherited. */
  readonly topPath: string;
  /** Live values that all hooks of this run or resume share, those of subagents too. They are never stored. */
  readonly locals: Map<unknown, unknown>;
  /** The prompt as this turn found it, and all that the turn has added. */
  readonly messages: readonly Message[];
  /** Where this turn's input is in `messages`. */
  readonly inputAt: number;
  readonly tools: readonly ToolSpec[];
  /** What the turn has used so far, with its subagents. With a `path`, what the agent or graph there has used. */
  usage(path?: string): Usage;
  /** From the next request on, the model gets these in place of all messages so far. Returns them as stored. */
  replacePrompt(messages: readonly Message[]): Message[];
  /** Ends the run as `stopped`. */
  stop(reason: StopReason): never;
}

/** A call, as `tool` middleware sees it. Its arguments are not validated yet. */
export interface ToolCall {
  readonly id: string;
  readonly tool: Tool;
  readonly args: Json;
}

/** What came of a call. */
export interface ToolOutcome {
  readonly output: unknown;
  /** What the model is shown in place of the output, and of what `toModelOutput` would make of it. */
  readonly shown?: unknown;
  readonly isError?: boolean;
}

/** Text that it returns is stored and appended to the prompt. Once that is stored, it does not run again. */
type PhaseHook<Context, Metadata> = (turn: TurnContext<Context, Metadata>) => MaybePromise<string | void>;

/** What an `input` hook knows of the run. The turn has not begun, so it can store and ask nothing. */
export type InputContext<Context = unknown, Metadata = unknown> = Pick<
  RunContext<Context, Metadata>,
  "signal" | "context" | "metadata" | "thread" | "owner"
>;

/**
 * What an `input` hook makes of an input. A denial stops the run, and the input is never stored. To ask pauses
 * the run until a person has answered.
 */
export interface InputReview extends Partial<Judgement> {
  /** What is stored and sent in place of the input. */
  parts?: readonly UserPart[];
  /** Names the middleware in the audit trail. */
  policy?: string;
}

/** Many runs share one middleware object, so keep its state in `ctx.state`. The first in `use` is outermost. */
export interface Middleware<Context = unknown, Metadata = unknown> {
  /** Also applies to every agent that runs below this one, which cannot remove it. */
  readonly inherit?: boolean;
  /** Puts it inside all middleware without this, wherever it stands in `use`. It then sees what they changed. */
  readonly innermost?: boolean;
  /** Keeps each thread that it takes part in off remote models and embedders. */
  readonly localOnly?: boolean;
  /** Sees each input before that is stored. If it throws, the run throws and nothing is stored. */
  readonly input?: (
    parts: readonly UserPart[],
    ctx: InputContext<Context, Metadata>,
  ) => MaybePromise<InputReview | void>;
  /** Tools that it adds to the agent's own. */
  readonly tools?: readonly Tool<never, unknown, Context, Metadata>[];
  /** Once a turn, after the input. */
  readonly perceive?: PhaseHook<Context, Metadata>;
  /** Before each model call. */
  readonly plan?: PhaseHook<Context, Metadata>;
  /** After each reply and the results of its calls. Text returned after an answer sends the model back to work. */
  readonly evaluate?: PhaseHook<Context, Metadata>;
  /** Shortens the prompt when `chat.compact()` asks for that. */
  readonly compact?: (turn: TurnContext<Context, Metadata>) => Promise<unknown>;
  /** Wraps all the work of a run, or of a resume. `next` gives the reason if it stopped short. */
  readonly run?: (
    turn: TurnContext<Context, Metadata>,
    next: () => Promise<StopReason | undefined>,
  ) => Promise<StopReason | undefined>;
  /** Wraps each model call, with its retries. `next` can be given another model. */
  readonly model?: (
    request: ModelRequest,
    turn: TurnContext<Context, Metadata>,
    next: (request: ModelRequest, model?: Model) => Promise<ModelReply>,
  ) => Promise<ModelReply>;
  /** Wraps each tool call. Validation and approval come inside, so they see the final arguments. */
  readonly tool?: (
    call: ToolCall,
    turn: TurnContext<Context, Metadata>,
    next: (call: ToolCall) => Promise<ToolOutcome>,
  ) => Promise<ToolOutcome>;
}
