import * as v from "valibot";
import type { Tool } from "../../../../src/core/agent/tool.js";
import { invalidArgument, messageOf } from "../../../../src/core/errors.js";
import type { Shell } from "../../../../src/core/ports/shell.js";
import { cut } from "../../../../src/tools/excerpt.js";
import { whole, workspaceTool } from "../../../../src/tools/kit.js";
import type { WorkspaceOptions } from "../../../../src/tools/options.js";
import { runningPrograms } from "../../../../src/tools/outward.js";
import { effectsOn } from "../../../../src/tools/run/command.js";

const MAX_RUNNING = 16;
/** Of a command's output, only this much of the end is kept. */
const KEPT_CHARS = 100_000;

interface Command {
  line: string;
  /** The user's own commands run outside the sandbox, so the model is not shown them. */
  isUsers: boolean;
  output: string;
  /** How many characters it has printed in all. */
  printed: number;
  ending?: string;
  controller: AbortController;
  done: Promise<void>;
}

/** The commands that go on while the chat does. They end with it. */
export class Background {
  readonly #commands: Command[] = [];

  constructor(private readonly onEnd: (line: string) => void) {}

  get running(): number {
    return this.#commands.filter(({ ending }) => !ending).length;
  }

  /** Returns its number. */
  start(shell: Shell, line: string, isUsers: boolean): number {
    if (this.running >= MAX_RUNNING)
      throw invalidArgument(`${MAX_RUNNING} commands are running. Stop one first.`);
    const controller = new AbortController();
    const onOutput = (text: string) => {
      command.output = cut(command.output + text, -KEPT_CHARS);
      command.printed += text.length;
    };
    const done = shell
      .run(line, { signal: controller.signal, maxOutputChars: 1000, onOutput })
      .then(
        ({ exitCode }) => `ended with exit code ${exitCode}`,
        (error) => (controller.signal.aborted ? "was stopped" : `failed: ${messageOf(error)}`),
      )
      .then((ending) => {
        command.ending = ending;
        if (!controller.signal.aborted) this.onEnd(this.#headOf(command));
      });
    const command: Command = { line, isUsers, output: "", printed: 0, controller, done };
    return this.#commands.push(command);
  }

  list(): string {
    return (
      this.#commands.map((command) => this.#headOf(command)).join("\n") ||
      "No command has run in the background."
    );
  }

  /** How it stands, and the end of its output. */
  report(number: number, maxChars: number): string {
    const command = this.#at(number);
    const shown = cut(command.output, -maxChars);
    const left = command.printed - shown.length;
    return [
      this.#headOf(command),
      ...(left ? [`[${left} characters left out]`] : []),
      shown.trimEnd() || "[No output.]",
    ].join("\n");
  }

  async stop(number: number): Promise<void> {
    const { controller, done } = this.#at(number);
    controller.abort();
    await done;
  }

  async close(): Promise<void> {
    await Promise.all(this.#commands.map((_, index) => this.stop(index + 1)));
  }

  /** The model's way to the same commands, under the rules of its `shell`. */
  tools(options: WorkspaceOptions): Tool[] {
    const start = workspaceTool(options, {
      name: "start_command",
      description: "Start a long shell command, such as a server or a watcher, in the background.",
      input: v.object({ command: v.string() }),
      effects: effectsOn(options.shell),
      preview: ({ command }) => command,
      execute: ({ command }, { shell }) =>
        `Started as command ${this.start(shell as Shell, command, false)}. Use command_output to see how it goes.`,
    });
    const read = workspaceTool(options, {
      name: "command_output",
      description: "Show the latest output of a background command. With stop, end it first.",
      input: v.object({ number: whole(), stop: v.optional(v.boolean()) }),
      effects: ["read"],
      execute: async ({ number, stop }, { maxOutputChars }) => {
        if (this.#at(number).isUsers) throw invalidArgument(`Command ${number} is the user's own.`);
        if (stop) await this.stop(number);
        return this.report(number, maxOutputChars);
      },
    });
    return [runningPrograms(options, start), read];
  }

  #at(number: number): Command {
    const command = this.#commands[number - 1];
    if (!command) throw invalidArgument("No command in the background has that number.");
    return command;
  }

  #headOf(command: Command): string {
    return `Command ${this.#commands.indexOf(command) + 1} ${command.ending ?? "is running"}: ${command.line}`;
  }
}
