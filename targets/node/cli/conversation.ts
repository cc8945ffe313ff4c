import { ulid } from "ulid";
import { Agent, type AgentResult } from "../../../src/core/agent/agent.js";
import { nameOf } from "../../../src/core/agent/attempt.js";
import type { AgentInput, InputPart } from "../../../src/core/agent/input.js";
import { VictorError } from "../../../src/core/errors.js";
import type { EventStream } from "../../../src/core/journal/event-stream.js";
import type { Answers } from "../../../src/core/journal/program.js";
import { readRecent } from "../../../src/core/journal/snapshot.js";
import { turnsOf } from "../../../src/core/journal/turns.js";
import { getOwn } from "../../../src/core/json.js";
import type { Store } from "../../../src/core/ports/store.js";
import { stopwatch } from "../../../src/core/time.js";
import { driveRun } from "../../../src/core/view/drive.js";
import { checkHost, checkLocal } from "./airgap.js";
import { askUser } from "./approvals.js";
import { attachmentsOf } from "./attachments.js";
import { chooseModel, requestedModel } from "./choose-model.js";
import { rememberedModel, rememberModel } from "./data.js";
import { EXIT } from "./exit.js";
import type { Flags } from "./flags.js";
import { assemble, isSmall, localAgent } from "./local-agent.js";
import { type Opened, openChoice } from "./open-choice.js";
import { PROFILE } from "./providers.js";
import { stopSignal, windDown } from "./signals.js";
import { resumeCommand, summarise } from "./summary.js";
import { note, printJson } from "./terminal.js";
import { Transcript } from "./transcript.js";

/** Short, so that a thread is soon free after a crash. */
export const LEASE_MS = 9000;

/** What is stored with a thread, so that one begun without a shell does not resume with one. */
interface Metadata {
  preset: string;
  vertical?: string;
}

/** The preset and the vertical that the flags name, or else the thread's own. */
export async function setupOf(
  store: Store,
  thread: string,
  flags: Flags,
): Promise<{ metadata: Metadata; isOld: boolean; wasPlanning: boolean }> {
  const last = turnsOf(await readRecent(store, thread)).at(-1);
  const { preset = "default", vertical } = (last?.metadata ?? {}) as Partial<Metadata>;
  return {
    metadata: { preset: flags.preset?.toLowerCase() ?? preset, vertical: flags.vertical ?? vertical },
    isOld: !!last,
    wasPlanning: !!(last?.metadata as { plan?: boolean } | undefined)?.plan,
  };
}

/** Lends the model that the flags name, or that an old thread last used, and then frees it. */
export async function withModel<T>(
  flags: Flags,
  thread: string,
  isOld: boolean,
  work: (opened: Opened) => Promise<T>,
): Promise<T> {
  checkHost(requestedModel(flags).baseURL);
  const choice = await chooseModel(flags, isOld ? await rememberedModel(flags, thread) : undefined);
  const opened = await openChoice(choice);
  const { model } = opened;
  checkLocal(model);
  await rememberModel(flags, thread, choice.provider === PROFILE ? choice : { ...choice, id: model.id });
  note(`Using ${nameOf(model)}`, "dim");
  return work(opened).finally(() => windDown(model.close?.()));
}

/** One thread, with the agent that the flags describe, working in the current folder. */
export class Conversation {
  private constructor(
    readonly thread: string,
    private readonly agent: Agent,
    private readonly metadata: Metadata,
    private readonly flags: Flags,
    private readonly isNew: boolean,
  ) {}

  /** Lends the conversation that `flags.thread` names, or a new one, and then frees its model. */
  static async use<T>(
    store: Store,
    flags: Flags,
    work: (conversation: Conversation) => Promise<T>,
  ): Promise<T> {
    const { thread = ulid() } = flags;
    const { metadata, isOld } = await setupOf(store, thread, flags);
    const local = await localAgent({ ...flags, ...metadata });
    return withModel(flags, thread, isOld, (opened) =>
      work(
        new Conversation(thread, new Agent(assemble(local, opened, store).options), metadata, flags, !isOld),
      ),
    );
  }

  /** Gets the model ready until `signal` says that the first message has come. What fails here fails again then. */
  warm(signal: AbortSignal): void {
    // The cache of an old thread holds more than its system prompt, and must not be displaced.
    const ready = this.isNew
      ? this.agent.warm({ signal })
      : this.agent.options.model.load?.({ signal: stopSignal() });
    ready?.catch(() => {});
  }

  /** The files that the user's own words name with @. */
  attachments(words: string, isAtKeyboard: boolean): Promise<InputPart[]> {
    const { flags } = this;
    const leavesText = !flags.plan && isSmall(this.agent.options.model, flags);
    return attachmentsOf(words, { flags, isAtKeyboard, leavesText, warn: (line) => note(line, "yellow") });
  }

  /** Takes a turn to its end, and returns the exit code. */
  send(prompt: AgentInput, ifPaused?: "decline"): Promise<number> {
    const { thread, metadata } = this;
    return this.#follow(
      this.agent.stream(prompt, { thread, metadata, ifPaused, signal: stopSignal(), leaseMs: LEASE_MS }),
    );
  }

  /** Continues a turn that paused, stopped, failed or crashed. */
  resume(answers?: Answers): Promise<number> {
    return this.#follow(this.#resumed(answers));
  }

  #resumed(answers?: Answers): EventStream<AgentResult> {
    const { takeover } = this.flags;
    return this.agent.resumeStream(this.thread, answers, {
      signal: stopSignal(),
      leaseMs: LEASE_MS,
      takeover,
      ifBusy: "queue",
    });
  }

  async #follow(first: EventStream<AgentResult>): Promise<number> {
    const { flags } = this;
    const transcript = new Transcript();
    const elapsed = stopwatch();
    let askingMs = 0;
    const result = await driveRun(first, {
      resume: (answers) => this.#resumed(answers),
      onEvent: (event) => (flags.json ? printJson(event) : transcript.show(event)),
      ask(prompts) {
        const asking = stopwatch();
        return askUser(prompts, flags).finally(() => {
          askingMs += asking();
        });
      },
    }).catch((error) => Promise.reject(this.#reworded(error)));
    summarise(result, elapsed() - askingMs, flags);
    return EXIT[result.status];
  }

  /** The library's advice names its options. Here it has to name a command. */
  #reworded(error: unknown): unknown {
    if (!(error instanceof VictorError)) return error;
    const state = getOwn(
      { thread_paused: "waits for an answer", busy: "is running, or has just crashed" },
      error.code,
    );
    const command = resumeCommand(this.thread, this.flags);
    return state
      ? new VictorError(error.code, `Thread "${this.thread}" ${state}. Continue it with: ${command}`)
      : error;
  }
}
