import { Agent, type AgentOptions, type AgentResult } from "../../../src/core/agent/agent.js";
import { nameOf } from "../../../src/core/agent/attempt.js";
import { fitContext } from "../../../src/core/context/fit-context.js";
import { VictorError } from "../../../src/core/errors.js";
import type { EventStream } from "../../../src/core/journal/event-stream.js";
import { turnsOf } from "../../../src/core/journal/turns.js";
import { getOwn } from "../../../src/core/json.js";
import { policy } from "../../../src/core/policy/policy.js";
import { airgap } from "../../../src/core/policy/rules/tools.js";
import type { Model } from "../../../src/core/ports/model.js";
import type { Store } from "../../../src/core/ports/store.js";
import { ulid } from "../../../src/core/ulid.js";
import { smallModelHarness } from "../../../src/tools/index.js";
import { localFiles } from "../files.js";
import { checkHost, checkLocal } from "./airgap.js";
import { type Approvals, answerAll, askUser } from "./approvals.js";
import { chooseModel, wishOf } from "./choose-model.js";
import { rememberedModel, rememberModel } from "./data.js";
import { EXIT, usageError } from "./exit.js";
import type { Flags } from "./flags.js";
import { type Opened, openChoice } from "./open-choice.js";
import { EMBEDDED, PROFILE, PROVIDERS } from "./providers.js";
import { stopSignal, windDown } from "./signals.js";
import { resumeCommand, summarise } from "./summary.js";
import { systemPrompt } from "./system-prompt.js";
import { note, printJson } from "./terminal.js";
import { openToolbox, type Toolbox } from "./toolbox.js";
import { Transcript } from "./transcript.js";

/** Short, so that a thread is soon free after a crash. */
export const LEASE_MS = 9000;

/** With more to choose from, a small model chooses worse, and has less of its window left. */
const FOR_SMALL_MODELS = ["read_file", "list_files", "search", "write_file", "edit_file", "shell"];

/** What is stored with a thread, so that one begun without a shell does not resume with one. */
interface Metadata {
  preset: string;
}

export type LocalAgent = Omit<AgentOptions, "model"> & Pick<Toolbox, "sandbox">;

/** All but the model and store of the agent that the flags describe. */
export async function localAgent(flags: Flags): Promise<LocalAgent> {
  const steps = flags["max-steps"];
  if (steps !== undefined && !/^[1-9]\d*$/.test(steps))
    throw usageError(`--max-steps must be a whole number above 0, not "${steps}".`);

  const { preset, options, tools, sandbox } = await openToolbox(flags);
  return {
    tools,
    sandbox,
    system: () => systemPrompt(options.files),
    use: [fitContext(), ...(preset === "airgapped" ? [policy([airgap()])] : [])],
    maxSteps: steps === undefined ? undefined : Number(steps),
  };
}

/** Whether the model gets the harness: as the flags say, or else if it is embedded or its name gives at most 3 billion weights. */
function isSmall({ provider, id }: Model, { harness }: Flags): boolean {
  if (harness && !/^(?:on|off)$/i.test(harness))
    throw usageError(`--harness is on or off, not "${harness}".`);
  if (harness) return harness.toLowerCase() === "on";
  const [, count, unit] = /(?<![\da-z.])(\d+(?:\.\d+)?)([bm])(?![a-z])/i.exec(id) ?? [];
  return (
    provider === EMBEDDED ||
    (!!PROVIDERS[provider]?.local && Number(count) <= (unit?.toLowerCase() === "m" ? 3000 : 3))
  );
}

/** Lends the model that the flags name, or that an old thread last used, and then frees it. */
export async function withModel<T>(
  flags: Flags,
  thread: string,
  isOld: boolean,
  work: (opened: Opened) => Promise<T>,
): Promise<T> {
  checkHost(wishOf(flags).baseURL);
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
    const last = turnsOf({ path: "", entries: await store.read(thread) }).at(-1);
    const preset =
      flags.preset?.toLowerCase() ?? (last?.metadata as Metadata | undefined)?.preset ?? "default";
    const { use = [], tools = [], ...options } = await localAgent({ ...flags, preset });
    return withModel(flags, thread, !!last, async ({ model, use: limits = [], ...sampling }) => {
      const needsHelp = isSmall(model, flags);
      const harness = needsHelp ? smallModelHarness({ files: localFiles(".") }) : [];
      const agent = new Agent({
        ...options,
        ...sampling,
        tools:
          needsHelp && preset !== "full"
            ? tools.filter(({ name }) => FOR_SMALL_MODELS.includes(name))
            : tools,
        use: [...use, ...harness, ...limits],
        model,
        store,
      });
      return work(new Conversation(thread, agent, { preset }, flags, !last));
    });
  }

  /** Gets the model ready until `signal` says that the first message has come. What fails here fails again then. */
  warm(signal: AbortSignal): void {
    // The cache of an old thread holds more than its system prompt, and must not be displaced.
    const ready = this.isNew
      ? this.agent.warm({ signal })
      : this.agent.options.model.load?.({ signal: stopSignal() });
    ready?.catch(() => {});
  }

  /** Takes a turn to its end, and returns the exit code. */
  send(prompt: string, ifPaused?: "decline"): Promise<number> {
    const { thread, metadata } = this;
    return this.#follow(
      this.agent.stream(prompt, { thread, metadata, ifPaused, signal: stopSignal(), leaseMs: LEASE_MS }),
    );
  }

  /** Continues a turn that paused, stopped, failed or crashed. */
  resume(answers?: Approvals): Promise<number> {
    return this.#follow(this.#resumed(answers));
  }

  #resumed(answers?: Approvals): EventStream<AgentResult> {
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
    const startedAt = performance.now();
    let askingMs = 0;
    for (let stream = first; ; ) {
      const result = await this.#drain(stream, transcript);
      const askedAt = performance.now();
      const answers = flags.yes ? answerAll(result.interrupts, true) : await askUser(result.interrupts);
      askingMs += performance.now() - askedAt;
      if (!Object.keys(answers ?? {}).length) {
        summarise(result, performance.now() - startedAt - askingMs, flags);
        return EXIT[result.status];
      }
      stream = this.#resumed(answers);
    }
  }

  async #drain(stream: EventStream<AgentResult>, transcript: Transcript): Promise<AgentResult> {
    let result: AgentResult | undefined;
    try {
      for await (const event of stream) {
        if (this.flags.json) printJson(event);
        else transcript.show(event);
        if (event.type === "stream_end") result = event.result;
      }
    } catch (error) {
      throw this.#reworded(error);
    }
    return result as AgentResult;
  }

  /** The library's advice names its options. Here it has to name a command. */
  #reworded(error: unknown): unknown {
    if (!(error instanceof VictorError)) return error;
    const state = getOwn(
      { thread_paused: "waits for an approval", busy: "is running, or has just crashed" },
      error.code,
    );
    const command = resumeCommand(this.thread, this.flags);
    return state
      ? new VictorError(error.code, `Thread "${this.thread}" ${state}. Continue it with: ${command}`)
      : error;
  }
}
