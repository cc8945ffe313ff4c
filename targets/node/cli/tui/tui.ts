import { ulid } from "ulid";
import { onAbort } from "../../../../src/core/async.js";
import { messageOf } from "../../../../src/core/errors.js";
import { readEntries } from "../../../../src/core/journal/lease.js";
import type { Answers } from "../../../../src/core/journal/program.js";
import { getOwn } from "../../../../src/core/json.js";
import type { Store } from "../../../../src/core/ports/store.js";
import { driveRun } from "../../../../src/core/view/drive.js";
import { replay } from "../../../../src/core/view/replay.js";
import { Agents } from "../agents.js";
import { APPROVAL_MODES } from "../approval-modes.js";
import { askEach } from "../approvals.js";
import { LEASE_MS, setupOf } from "../conversation.js";
import { rememberedModel, rememberModel } from "../data.js";
import { usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { readConfig } from "../profiles.js";
import { stopSignal } from "../signals.js";
import { paint, printable } from "../terminal.js";
import { type Action, bindingsOf, Editor } from "./editor.js";
import { Screen } from "./screen.js";
import { SLASH_COMMANDS } from "./slash.js";
import { View } from "./view.js";

export async function runTui(store: Store, given: Flags): Promise<void> {
  const { thread = ulid() } = given;
  const keys = bindingsOf((await readConfig()).keys);
  const { metadata, isOld } = await setupOf(store, thread, given);
  const flags = { ...given, ...metadata };
  const agents = await Agents.open(store, flags, isOld ? await rememberedModel(flags, thread) : undefined);
  await agents.agentFor(); // any download shows its progress before the screen is ours
  const { model, approvals } = await agents.choices();
  const tui = new Tui(store, agents, flags, keys, {
    model: model[0] as string,
    approvals: approvals[0] as string,
  });
  await tui.run(thread).finally(() => agents.close());
}

/** A chat that stays in the terminal's scrollback, with the input and a status line below it. */
export class Tui {
  thread = "";
  readonly #screen = new Screen(process.stdout, () => this.#footer());
  readonly #editor: Editor;
  #view = this.#newView();
  /** Present while a turn or a command is at work. */
  #work: { controller: AbortController; done: Promise<void> } | undefined;
  #question: { prompt: string; answer(text?: string): void } | undefined;
  leave = () => {};

  constructor(
    readonly store: Store,
    readonly agents: Agents,
    private readonly flags: Flags,
    readonly keys: Record<Action, string>,
    readonly settings: { model: string; approvals: string },
  ) {
    this.#editor = new Editor(process.stdin, process.stdout, keys, (action) => this.#onKey(action));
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
      this.#screen.close();
      this.#editor.close();
    }
  }

  async open(thread: string): Promise<void> {
    const events = replay({ path: "", entries: await readEntries(this.store, thread) });
    // The tools of this process were chosen at its start.
    const { preset, vertical } = (await setupOf(this.store, thread, {})).metadata;
    if (this.thread && events.length && (preset !== this.flags.preset || vertical !== this.flags.vertical))
      throw usageError(`That thread has other tools. Open it with: victor tui --thread ${thread}`);
    this.thread = thread;
    this.#view = this.#newView();
    this.#view.say(`Thread ${thread}. /help lists the commands.`, "dim");
    for (const event of events) this.#view.show(event);
    if (events.length && this.#view.status !== "done")
      this.#view.say("Its last turn did not finish. /resume goes on.", "yellow");
  }

  /** With no input, it resumes. */
  async turn(input?: string): Promise<void> {
    const { thread, flags, settings } = this;
    const agent = await this.agents.agentFor(settings);
    await rememberModel(flags, thread, this.agents.choiceOf(settings.model));
    const live = { signal: this.#work?.controller.signal, leaseMs: LEASE_MS };
    const starting = {
      ...live,
      thread,
      metadata: { preset: flags.preset, vertical: flags.vertical },
      ifPaused: "decline",
    } as const;
    const resume = (answers?: Answers) => agent.resumeStream(thread, answers, live);
    const { status, reason } = await driveRun(input ? agent.stream(input, starting) : resume(), {
      resume,
      onEvent: (event) => {
        this.#view.show(event);
        this.#screen.refresh();
      },
      ask: (prompts) =>
        askEach(
          prompts,
          (line, style) => this.#view.say(line, style),
          (line) => this.#read(line),
        ),
    });
    if (reason) this.#view.say(`Stopped: ${reason}. /resume goes on.`, "yellow");
    if (status === "paused") this.#view.say("Left unanswered. /resume asks again.", "yellow");
  }

  async #read(prompt: string): Promise<string | undefined> {
    this.#editor.take(); // what was typed ahead is no answer, and stays in the history
    const typed = await new Promise<string | undefined>((answer) => {
      this.#question = { prompt, answer };
      this.#screen.refresh();
    });
    this.#question = undefined;
    return typed;
  }

  #onKey(action: Action | "interrupt" | undefined): void {
    const isEmpty = !this.#editor.parts.join("");
    const setsMode = /^\/approvals(?:\s|$)/i.test(this.#editor.parts.join(""));
    if (action === "send" && this.#work && setsMode)
      void this.#obey(this.#editor.take()).then(() => this.#screen.refresh());
    else if (action === "send" && this.#question) this.#question.answer(this.#editor.take());
    else if (action === "send" && !this.#work && !isEmpty) this.#start(this.#editor.take());
    else if (action === "undo" && !this.#work) this.#start("/undo");
    else if (action === "approvals")
      this.settings.approvals = APPROVAL_MODES[
        (APPROVAL_MODES.indexOf(this.settings.approvals) + 1) % APPROVAL_MODES.length
      ] as string;
    else if (action === "stop" || (action === "interrupt" && this.#work)) this.#stop();
    else if (action === "exit" || action === "interrupt") isEmpty ? this.leave() : this.#editor.take();
    this.#screen.refresh();
  }

  #stop(): void {
    this.#question?.answer();
    this.#work?.controller.abort();
  }

  /** Sends a message or runs a slash command. */
  async #obey(text: string): Promise<void> {
    try {
      this.#view.echo(text);
      const [, name, operand = ""] = /^\/(\w+)(?:\s+(.*))?$/s.exec(text) ?? [];
      if (!name) return await this.turn(text);
      const command = getOwn(SLASH_COMMANDS, name.toLowerCase());
      const said = command
        ? await command.run(this, operand)
        : `There is no command /${name}. /help lists them.`;
      if (said) this.#view.say(said);
    } catch (error) {
      this.#view.say(messageOf(error), "red");
    }
  }

  #start(text: string): void {
    const done = Promise.resolve().then(() => this.#obey(text));
    this.#work = { controller: new AbortController(), done };
    void done.then(() => {
      this.#view.flush();
      this.#view.phase = "";
      this.#work = undefined;
      this.#screen.refresh();
    });
  }

  #newView(): View {
    return new View((text) => this.#screen.print(text));
  }

  #footer() {
    const [before, after] = this.#editor.parts;
    const { phase, figures, pending } = this.#view;
    const doing = this.#question
      ? "waiting for you"
      : this.#work
        ? `${phase || "starting"}… ${this.keys.stop} stops`
        : "ready";
    const status = [doing, this.settings.approvals, ...figures, this.settings.model].join(" · ");
    const prompt = paint(this.#question?.prompt ?? "› ", this.#question ? "yellow" : "green");
    return {
      above: pending,
      beforeCursor: prompt + printable(before),
      afterCursor: printable(after),
      status: paint(printable(status), "dim"),
    };
  }
}
