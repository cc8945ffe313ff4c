import type * as acp from "@agentclientprotocol/sdk";
import type { Agent } from "../../core/agent/agent.js";
import { untilAborted, withAbort } from "../../core/async.js";
import type { Answers } from "../../core/journal/program.js";
import { textOf } from "../../core/ports/message.js";
import { driveRun } from "../../core/view/drive.js";
import { type ThreadEvent, ThreadFollower } from "../../core/view/fold.js";
import { answersTo, type Prompt, promptOf, type Reply } from "../../core/view/prompts.js";
import { inputOf, permissionOf, questionOf, updateOf } from "./updates.js";

const STOP_REASONS: Record<string, acp.StopReason> = {
  aborted: "cancelled",
  length: "max_tokens",
  denied: "refusal",
};
const CHOICES: acp.PermissionOption[] = [
  { optionId: "allow", name: "Allow", kind: "allow_once" },
  { optionId: "reject", name: "Reject", kind: "reject_once" },
];

/** One thread, as an editor has it open. */
export class EditorSession {
  readonly #follower = new ThreadFollower();
  #turn: AbortController | undefined;
  /** The question that the editor was last shown. Its next message is the answer. */
  #question: Prompt | undefined;

  constructor(
    private readonly thread: string,
    private readonly agent: Agent,
  ) {}

  async restore(events: readonly ThreadEvent[], client: acp.AgentContext): Promise<void> {
    for (const event of events) await this.#show(event, client);
    await this.#showQuestion(this.#follower.view.interrupts.map(promptOf), client);
  }

  cancel(): void {
    this.#turn?.abort();
  }

  takeTurn(
    blocks: readonly acp.ContentBlock[],
    client: acp.AgentContext,
    left: AbortSignal,
  ): Promise<acp.PromptResponse> {
    return withAbort([left], async (turn) => {
      const [{ agent, thread }, { signal }, input, question] = [this, turn, inputOf(blocks), this.#question];
      [this.#turn, this.#question] = [turn, undefined];
      const resume = (answers: Answers) => agent.resumeStream(thread, answers, { signal });
      const first = question
        ? resume(answersTo([question], { [question.interrupt.id]: textOf(input) }))
        : agent.stream(input, { thread, signal, ifPaused: "decline" });

      const { status, reason } = await driveRun(first, {
        resume,
        // The editor shows the user's own message by itself.
        onEvent: (event) =>
          event.type === "input" && !event.path ? this.#follower.push(event) : this.#show(event, client),
        ask: (prompts) => this.#ask(prompts, client, signal),
      });
      if (status === "paused") return { stopReason: this.#question ? "end_turn" : "cancelled" };
      return { stopReason: reason ? (STOP_REASONS[reason] ?? "max_turn_requests") : "end_turn" };
    });
  }

  async #ask(prompts: readonly Prompt[], client: acp.AgentContext, signal: AbortSignal) {
    const replies: Record<string, Reply> = {};
    for (const prompt of prompts.filter(({ type }) => type === "approval")) {
      const asking = client.request("session/request_permission", {
        sessionId: this.thread,
        toolCall: permissionOf(prompt),
        options: CHOICES,
      });
      const { outcome } = await untilAborted(asking, signal).catch((error) =>
        signal.aborted ? { outcome: undefined } : Promise.reject(error),
      );
      if (outcome?.outcome !== "selected") return undefined;
      replies[prompt.interrupt.id] = outcome.optionId === "allow";
    }
    await this.#showQuestion(prompts, client);
    return replies;
  }

  /** Questions come one at a time, once no approval is open. */
  async #showQuestion(prompts: readonly Prompt[], client: acp.AgentContext): Promise<void> {
    this.#question = prompts.every(({ type }) => type === "question") ? prompts[0] : undefined;
    if (this.#question) await this.#notify(questionOf(this.#question), client);
  }

  async #show(event: ThreadEvent, client: acp.AgentContext): Promise<void> {
    for (const change of this.#follower.push(event)) await this.#notify(updateOf(change, this.agent), client);
  }

  async #notify(update: acp.SessionUpdate | undefined, client: acp.AgentContext): Promise<void> {
    if (update) await client.notify("session/update", { sessionId: this.thread, update });
  }
}
