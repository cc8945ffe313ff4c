import { Agent } from "../../../../src/core/agent/agent.js";
import type { AgentInput } from "../../../../src/core/agent/input.js";
import { replay } from "../../../../src/core/agent/replay.js";
import { onAbort } from "../../../../src/core/async.js";
import { messageOf } from "../../../../src/core/errors.js";
import { readEntries } from "../../../../src/core/journal/lease.js";
import type { Answers } from "../../../../src/core/journal/program.js";
import type { Store } from "../../../../src/core/ports/store.js";
import { driveRun } from "../../../../src/core/view/drive.js";
import { describeWaits } from "../../../../src/core/view/prompts.js";
import type { Agents } from "../agents.js";
import { APPROVAL_MODES } from "../approval-modes.js";
import { alwaysAllowed, askEach } from "../approvals.js";
import { attachmentsOf } from "../attachments.js";
import { LEASE_MS, setupOf } from "../conversation.js";
import { rememberModel } from "../data.js";
import { usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { isSmall } from "../local-agent.js";
import { stopSignal } from "../signals.js";
import type { Style } from "../terminal.js";
import { Background } from "./background.js";
import { complete } from "./completion.js";
import { type Action, Editor, type KeyAction } from "./editor.js";
import { footerOf } from "./footer.js";
import { runOwnCommand, usersShell } from "./own-command.js";
import { Screen } from "./screen.js";
import { SLASH_COMMANDS, slashIn } from "./slash.js";
import { Steering, type Typed } from "./steering.js";
import { View } from "./view.js";

/** A chat that stays in the terminal's scrollback, with the input and a status line below it. */
export class Tui {
  thread = "";
  readonly #screen = new Screen(process.stdout, () => this.#footer());
  readonly editor: Editor;
  #view = this.#newView();
  /** Present while a turn or a command is at work. */
  #work: { controller: AbortController; done: Promise<void> } | undefined;
  #question: { prompt: string; answer(text?: string): void } | undefined;
  readonly background = new Background((line) => this.say(line, "dim"));
  readonly #steering = new Steering();
  /** What the user's own commands printed. It goes with the next message. */
  #unsent: string[] = [];
  /** What Tab found, until the next key. */
  #choices: string[] = [];
  leave = () => {};

  constructor(
    readonly store: Store,
    readonly agents: Agents,
    private readonly flags: Flags,
    readonly keys: Record<Action, string>,
    readonly settings: { model: string; approvals: string; plan: boolean },
  ) {
    this.editor = new Editor(process.stdin, process.stdout, keys, (action) => this.#onKey(action));
    agents.chosenSince = () => settings.approvals;
  }

  async run(thread: string): Promise<void> {
    process.stdout.on("resize", () => this.#screen.refresh());
    try {
      await this.open(thread);
      await new Promise<void>((leave) => {
        this.leave = leave;
        onAbort(stopSignal(), leave);
      });
      this.#stop();
      await this.#work?.done;
    } finally {
      await this.background.close();
      this.#screen.close();
      this.editor.close();
    }
  }

  async open(thread: string): Promise<void> {
    const events = replay({ path: "", entries: await readEntries(this.store, thread) });
    // The tools of this process were chosen at its start.
    const { metadata, wasPlanning } = await setupOf(this.store, thread, {});
    const { preset, vertical } = metadata;
    if (this.thread && events.length && (preset !== this.flags.preset || vertical !== this.flags.vertical))
      throw usageError(`That thread has other tools. Open it with: victor tui --thread ${thread}`);
    this.thread = thread;
    this.settings.plan ||= wasPlanning;
    this.#unsent = [];
    this.#view = this.#newView();
    this.#view.say(`Thread ${thread}. /help lists the commands.`, "dim");
    for (const event of events) this.#view.show(event);
    if (events.length && this.#view.status !== "done")
      this.#view.say("Its last turn did not finish. /resume goes on.", "yellow");
  }

  say(line: string, style?: Style): void {
    this.#view.say(line, style);
  }

  async #agent(): Promise<Agent> {
    const { agents, settings, flags } = this;
    const plain = await agents.agentFor(settings);
    const getsMore = plain.tools.some(({ name }) => name === "shell") && !isSmall(plain.options.model, flags);
    const { options } = getsMore
      ? await agents.agentFor(settings, this.background.tools(agents.local.options))
      : plain;
    const agent: Agent = new Agent({
      ...options,
      use: [this.#steering.middleware(() => agent), ...(options.use ?? [])],
    });
    return agent;
  }

  /** A message with its attachments. */
  async typed(text: string): Promise<Typed> {
    const { agents, settings, flags } = this;
    const leavesText = !settings.plan && isSmall((await agents.agentFor(settings)).options.model, flags);
    const warn = (line: string) => this.say(line, "yellow");
    const attached = await attachmentsOf(text, { flags, isAtKeyboard: true, leavesText, warn });
    return { text, parts: [text, ...attached, ...this.#unsent.splice(0)] };
  }

  /** With no input, it resumes. */
  async turn(input?: AgentInput): Promise<void> {
    const { thread, flags, settings } = this;
    const agent = await this.#agent();
    let isOwnInput = !!input;
    await rememberModel(flags, thread, this.agents.choiceOf(settings.model));
    const live = { signal: this.#work?.controller.signal, leaseMs: LEASE_MS };
    const starting = {
      ...live,
      thread,
      metadata: { preset: flags.preset, vertical: flags.vertical, plan: settings.plan || undefined },
      ifPaused: "decline",
    } as const;
    const resume = (answers?: Answers) => agent.resumeStream(thread, answers, live);
    const { status, reason, waits } = await driveRun(input ? agent.stream(input, starting) : resume(), {
      resume,
      onEvent: (event) => {
        if (event.type === "input" && !event.path) {
          const steered = !isOwnInput && this.#steering.taken();
          if (steered) this.#view.echo(steered.text);
          isOwnInput = false;
        }
        this.#view.show(event);
        this.#screen.refresh();
      },
      ask: async (prompts) =>
        (await alwaysAllowed(prompts)) ??
        askEach(
          prompts,
          (line, style) => this.#view.say(line, style),
          (line) => this.#read(line),
        ),
    });
    if (reason && reason !== "incomplete") this.#view.say(`Stopped: ${reason}. /resume goes on.`, "yellow");
    if (waits) this.#view.say(`It waits for ${describeWaits(waits)}. /resume goes on after that.`, "yellow");
    else if (status === "paused") this.#view.say("Left unanswered. /resume asks again.", "yellow");
  }

  async #read(prompt: string): Promise<string | undefined> {
    const draft = this.editor.take(); // what was typed ahead is no answer, and comes back afterwards
    const typed = await new Promise<string | undefined>((answer) => {
      this.#question = { prompt, answer };
      this.#screen.refresh();
    });
    this.#question = undefined;
    this.editor.put(draft);
    return typed;
  }

  #onKey(action: KeyAction | undefined): void {
    const text = this.editor.parts.join("");
    const isEmpty = !text;
    this.#choices = [];
    if (action === "send" && this.#work && slashIn(text).command?.isQuick)
      void this.#obey(this.editor.take()).then(() => this.#screen.refresh());
    else if (action === "send" && this.#question) this.#question.answer(this.editor.take());
    else if (action === "send" && this.#work && text.trim()) this.#steer(text);
    else if (action === "send" && text.trim()) this.#start(this.editor.take());
    else if (action === "complete") void this.#complete();
    else if (action === "undo" && !this.#work) this.#start("/undo");
    else if (action === "approvals")
      this.settings.approvals = APPROVAL_MODES[
        (APPROVAL_MODES.indexOf(this.settings.approvals) + 1) % APPROVAL_MODES.length
      ] as string;
    else if (action === "stop" || (action === "interrupt" && this.#work)) this.#stop();
    else if (action === "interrupt" && isEmpty && this.background.running)
      this.say("Commands run in the background. /exit stops them and leaves.", "yellow");
    else if (action === "exit" || action === "interrupt") isEmpty ? this.leave() : this.editor.take();
    this.#screen.refresh();
  }

  #stop(): void {
    this.#question?.answer();
    this.#work?.controller.abort();
  }

  async #complete(): Promise<void> {
    const [before] = this.editor.parts;
    const found = await complete(before, Object.keys(SLASH_COMMANDS)).catch(() => undefined);
    if (!found || this.editor.parts[0] !== before) return;
    this.editor.put(found.text, found.replaces);
    this.#choices = found.choices;
    this.#screen.refresh();
  }

  #steer(text: string): void {
    if (slashIn(text).name || text.startsWith("!")) {
      this.say("That has to wait until the work has ended.", "yellow");
      return;
    }
    this.typed(this.editor.take()).then(
      (typed) => {
        if (this.#work) this.#steering.add(typed);
        else this.#start(typed);
        this.#screen.refresh();
      },
      (error) => this.#refuse(text, error),
    );
  }

  /** A message that cannot be sent goes back into the input. */
  #refuse(text: string, error: unknown): void {
    this.editor.put(text);
    this.say(messageOf(error), "red");
  }

  /** Sends a message, or runs a command of ours or of the shell. */
  async #obey(given: string | Typed): Promise<void> {
    const text = typeof given === "string" ? given : given.text;
    try {
      this.#view.echo(text);
      if (text.startsWith("!")) return await this.#runOwn(text);
      const { name, command, operand } = slashIn(text);
      if (command && operand && !command.operand) throw usageError(`/${name} takes nothing after it.`);
      if (name) {
        const said = command
          ? await command.run(this, operand)
          : `There is no command /${name}. /help lists them.`;
        return said ? this.say(said) : undefined;
      }
      const typed =
        typeof given === "string"
          ? await this.typed(text).catch((error) => this.#refuse(text, error))
          : given;
      if (typed) await this.turn(typed.parts);
    } catch (error) {
      this.say(this.#work?.controller.signal.aborted ? "Stopped." : messageOf(error), "red");
    }
  }

  async #runOwn(text: string): Promise<void> {
    const [, isPrivate, line = "", inBackground] = /^!(!)?\s*(.*?)((?<![&>])&)?$/s.exec(text) ?? [];
    if (/^cd\b[^;&|]*$/.test(line))
      throw usageError("Each command begins in the project's folder. Try: !cd app && ls");
    if (inBackground)
      return this.say(
        `Started as command ${this.background.start(usersShell(), line.trim(), true)}. See /jobs.`,
      );
    const told = await runOwnCommand(line, this.#work?.controller.signal, (output) => this.say(output));
    if (!isPrivate) this.#unsent.push(told);
  }

  #start(given: string | Typed): void {
    const done = Promise.resolve().then(() => this.#obey(given));
    const controller = new AbortController();
    this.#work = { controller, done };
    void done.then(() => {
      this.#view.flush();
      this.#view.phase = "";
      this.#work = undefined;
      // What the turn did not take is the next message, unless the user stopped the work.
      const { waiting } = this.#steering;
      if (controller.signal.aborted)
        this.editor.put(
          waiting
            .splice(0)
            .map(({ text }) => text)
            .join("\n"),
        );
      const next = waiting.shift();
      if (next) this.#start(next);
      this.#screen.refresh();
    });
  }

  #newView(): View {
    return new View((text) => this.#screen.print(text));
  }

  #footer() {
    return footerOf(this, this.#view, {
      prompt: this.#question?.prompt,
      isWorking: !!this.#work,
      waiting: this.#steering.waiting,
      choices: this.#choices,
    });
  }
}
