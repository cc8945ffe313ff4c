import { VictorError } from "../errors.js";
import type { EventStream } from "../journal/event-stream.js";
import type { Answers, ResumeOptions } from "../journal/program.js";
import type { Outcome } from "../journal/turns.js";
import type { Message } from "../ports/message.js";
import type { Agent, AgentResult, AgentResumeOptions, AgentRunOptions } from "./agent.js";
import type { AgentInput } from "./input.js";
import type { ToolEvents } from "./tool-events.js";

type SendOptions<Output, Context, Metadata> = Omit<
  AgentRunOptions<Output, Context, Metadata>,
  "thread" | "parent"
>;

/**
 * An agent bound to one thread, so that you need not name the thread in each call. Get one from
 * `agent.chat()`. The messages are in the agent's store, so a later `Chat` on the same thread continues the
 * conversation.
 */
export class Chat<
  Context = unknown,
  Metadata = unknown,
  Tools extends readonly unknown[] = readonly unknown[],
> {
  constructor(
    private readonly agent: Agent<Context, Metadata, Tools>,
    readonly thread: string,
    /** Replaces the older part of the prompt with a summary. It needs a model whose window is known, or `fitContext`. */
    readonly compact: (options?: ResumeOptions<Context>) => Promise<Outcome>,
  ) {}

  /** Sends a message, and resolves when the turn is done, paused or stopped. */
  send<Output = unknown>(
    input: AgentInput,
    options?: SendOptions<Output, Context, Metadata>,
  ): Promise<AgentResult<Output>> {
    return this.agent.run(input, { ...options, thread: this.thread });
  }

  /** Sends a message, and yields events as they happen. */
  stream<Output = unknown>(
    input: AgentInput,
    options?: SendOptions<Output, Context, Metadata>,
  ): EventStream<AgentResult<Output>, ToolEvents<Tools>> {
    return this.agent.stream(input, { ...options, thread: this.thread });
  }

  /** Answers the thread's interrupts, or continues a run that crashed, failed or stopped. */
  resume<Output = unknown>(
    answers?: Answers,
    options?: AgentResumeOptions<Output, Context>,
  ): Promise<AgentResult<Output>> {
    return this.agent.resume(this.thread, answers, options);
  }

  /** Returns all the messages of the thread. A new thread has none. */
  async history(): Promise<Message[]> {
    try {
      return (await this.agent.state(this.thread)).messages;
    } catch (error) {
      if (error instanceof VictorError && error.code === "thread_not_found") return [];
      throw error;
    }
  }
}
