import type { MaybePromise } from "../async.js";
import type { RunContext } from "../journal/context.js";
import type { Draft } from "../journal/entry.js";
import type { Environment } from "../journal/scope.js";
import type { StopReason } from "../journal/turns.js";
import type { Json } from "../json.js";
import type { Message } from "../ports/message.js";
import type { Model, ModelReply, ModelRequest, ToolSpec, Usage } from "../ports/model.js";
import type { Tool } from "./tool.js";
import type { Turn } from "./turn.js";

/** What middleware sees of the turn that it takes part in. */
export interface TurnContext<Context = unknown, Metadata = unknown> extends RunContext<Context, Metadata> {
  readonly model: Model;
  /** Where this agent runs in its thread: "" at the root. Subagents share `state`, so put it in your keys. */
  readonly path: string;
  /** The prompt as this turn found it, and all that the turn has added. */
  readonly messages: readonly Message[];
  /** Where this turn's input is in `messages`. */
  readonly inputAt: number;
  readonly tools: readonly ToolSpec[];
  /** What the turn has used so far, with its subagents. */
  usage(): Usage;
  /** From the next request on, the model gets these in place of all messages so far. Returns them as stored. */
  replacePrompt(messages: readonly Message[]): Message[];
  /** Ends the run as `stopped`. */
  stop(reason: StopReason): never;
}

export interface ToolCall {
  readonly id: string;
  readonly tool: Tool;
  readonly args: Json;
}

export interface ToolOutcome {
  readonly output: unknown;
  /** What the model is shown in place of the output, and of what `toModelOutput` would make of it. */
  readonly shown?: unknown;
  readonly isError?: boolean;
}

/** Text that it returns is stored and appended to the prompt. Once that is stored, it does not run again. */
type PhaseHook<Context, Metadata> = (turn: TurnContext<Context, Metadata>) => MaybePromise<string | void>;

/** @internal How a policy sees input, which must not reach the conversation, or even the store, unchecked. */
interface Guard {
  /** Returns the entries to store in place of `drafts`, the last of which is the input. */
  admit(drafts: Draft[], ctx: Environment, model: Model): Promise<Draft[]>;
  /** Adds input that was held back to the conversation, or else stops or pauses the run. */
  release(turn: Turn): MaybePromise<void>;
}

/** Many runs share one middleware object, so keep its state in `ctx.state`. The first in `use` is outermost. */
export interface Middleware<Context = unknown, Metadata = unknown> {
  /** Also applies to every agent that runs below this one, which cannot remove it. */
  readonly inherit?: boolean;
  /** @internal Marks a policy, which comes last whatever its place in `use`. */
  readonly guard?: Guard;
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
