import type { MaybePromise } from "../async.js";
import type { RunContext } from "../journal/context.js";
import type { StopReason } from "../journal/turns.js";
import type { Json } from "../json.js";
import type { Message, UserPart } from "../ports/message.js";
import type { Model, ModelReply, ModelRequest, ToolSpec, Usage } from "../ports/model.js";
import type { Judgement } from "./review.js";
import type { Tool } from "./tool.js";

/**
 * What a middleware's hook is given: all that a tool's `ctx` has, and also the model, the messages and ways
 * to steer the turn. A turn is one input with all the work on it.
 */
export interface TurnContext<Context = unknown, Metadata = unknown> extends RunContext<Context, Metadata> {
  /** The model that will be asked. */
  readonly model: Model;
  /**
   * The `path` of the topmost agent or graph that has this middleware. In a subagent that inherited the
   * middleware, it differs from `path`.
   */
  readonly topPath: string;
  /** Live values that all hooks of this run or resume share, those of subagents too. They are never stored. */
  readonly locals: Map<unknown, unknown>;
  /** The messages that were in the prompt when this turn began, followed by all that the turn has added. */
  readonly messages: readonly Message[];
  /** The index of this turn's input in `messages`. */
  readonly inputAt: number;
  /** The agent's tools, as the model is told of them. */
  readonly tools: readonly ToolSpec[];
  /**
   * Returns the tokens and cost of the turn so far, with its subagents. Pass a `path`, such as `topPath`, to
   * count from the agent or graph at that path.
   */
  usage(path?: string): Usage;
  /** From the next request on, the model gets these in place of all messages so far. Returns them as stored. */
  replacePrompt(messages: readonly Message[]): Message[];
  /** Ends the run as `stopped`, with this reason. It does so by throwing `Halt`. */
  stop(reason: StopReason): never;
}

/** A tool call, as a middleware's `tool` hook sees it. Its arguments are not validated yet. */
export interface ToolCall {
  readonly id: string;
  readonly tool: Tool;
  readonly args: Json;
}

/** The result of a tool call, as a middleware's `tool` hook receives it from `next` and returns it. */
export interface ToolOutcome {
  /** What the tool returned, or the message of its error. It is stored in the thread. */
  readonly output: unknown;
  /** What the model is shown in place of the output, and of what `toModelOutput` would make of it. */
  readonly shown?: unknown;
  /** Tells the model that the call failed. */
  readonly isError?: boolean;
}

/** Text that it returns is stored and appended to the prompt. Once that is stored, it does not run again. */
type PhaseHook<Context, Metadata> = (turn: TurnContext<Context, Metadata>) => MaybePromise<string | void>;

/**
 * What a middleware's `input` hook knows of the run. The turn has not begun, so the hook cannot keep state or
 * pause.
 */
export type InputContext<Context = unknown, Metadata = unknown> = Pick<
  RunContext<Context, Metadata>,
  "signal" | "context" | "metadata" | "thread" | "owner"
>;

/**
 * What a middleware's `input` hook returns to change or judge an input. The decision `deny` stops the run,
 * and the input is never stored. `ask` pauses the run until a person has answered.
 */
export interface InputReview extends Partial<Judgement> {
  /** What is stored and sent in place of the input. */
  parts?: readonly UserPart[];
  /** Names the middleware in the audit trail. */
  policy?: string;
}

/**
 * An object whose functions, called hooks, take part in an agent's runs, such as to log, add to the prompt or
 * forbid a call. Pass it in the agent's `use`, where the first is the outermost. Many runs share one
 * middleware object, so keep what belongs to a run in `turn.state`.
 *
 * @example
 * ```ts
 * import type { Middleware } from "victor-edge";
 *
 * const logCalls: Middleware = {
 *   tool(call, turn, next) {
 *     console.log(turn.thread, call.tool.name, call.args);
 *     return next(call);
 *   },
 * };
 * ```
 */
export interface Middleware<Context = unknown, Metadata = unknown> {
  /** Applies the middleware to every subagent as well. A subagent cannot remove it. */
  readonly inherit?: boolean;
  /**
   * Puts the middleware inside all that do not set this, wherever it stands in `use`. It then sees each input
   * and call after the others have changed it.
   */
  readonly innermost?: boolean;
  /** Keeps each thread that the middleware takes part in away from remote models and embedders. */
  readonly localOnly?: boolean;
  /**
   * Sees each input before it is stored, and may change or deny it. If it throws, the run throws and nothing
   * is stored.
   */
  readonly input?: (
    parts: readonly UserPart[],
    ctx: InputContext<Context, Metadata>,
  ) => MaybePromise<InputReview | void>;
  /** Tools that the middleware adds to the agent's own. */
  readonly tools?: readonly Tool<never, unknown, Context, Metadata>[];
  /** Runs once a turn, after the input. Text that it returns is added to the prompt as a user's message. */
  readonly perceive?: PhaseHook<Context, Metadata>;
  /** Runs before each model call. Text that it returns is added to the prompt as a user's message. */
  readonly plan?: PhaseHook<Context, Metadata>;
  /**
   * Runs after each reply and the results of its calls. Text that it returns is added to the prompt, and
   * after a final answer that sends the model back to work.
   */
  readonly evaluate?: PhaseHook<Context, Metadata>;
  /** Shortens the prompt when `chat.compact()` asks for that. */
  readonly compact?: (turn: TurnContext<Context, Metadata>) => Promise<unknown>;
  /** Wraps all the work of a run or a resume. `next()` resolves with the reason if the run stopped short. */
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
