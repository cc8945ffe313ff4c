import { remark } from "../../core/agent/remark.js";
import type { Effect } from "../../core/agent/tool.js";
import { VictorError } from "../../core/errors.js";
import type { Shell, ShellOptions } from "../../core/ports/shell.js";
import { Excerpt } from "../excerpt.js";
import type { Bench } from "../kit.js";

/** Output past this is kept in the result, by its end, but no longer streamed. */
const MAX_STREAMED_CHARS = 1_000_000;

export type ShellBench = Pick<Bench, "shell" | "ctx" | "timeoutMs" | "maxOutputChars">;

/** What running a command of the model's choice on this shell may do. */
export function effectsOn(shell: Shell | undefined): Effect[] {
  return ["read", "write", "exec", ...(shell?.offline ? [] : ["network" as const])];
}

/** Runs a command, streams its output as `custom` events, and keeps both streams as one text, as a terminal would. */
export async function watch(command: string | readonly string[], bench: ShellBench, options?: ShellOptions) {
  const { shell, ctx, timeoutMs, maxOutputChars } = bench;
  const output = new Excerpt(maxOutputChars);
  let streamed = 0;
  const onOutput = (text: string) => {
    output.add(text);
    if (streamed < MAX_STREAMED_CHARS) ctx.emit({ output: text });
    streamed += text.length;
  };
  const limits = { timeoutMs, signal: ctx.signal, maxOutputChars, onOutput };
  const { exitCode, timedOut } = await (shell as Shell).run(command, { ...options, ...limits });
  if (timedOut) throw new VictorError("timeout", `Stopped after ${timeoutMs / 1000} s.\n${output}`.trimEnd());
  return { exitCode, text: `${output}`.trimEnd(), isCut: output.isCut };
}

/** A command's output. It throws unless the command succeeded. */
export async function outputOf(
  command: string | readonly string[],
  bench: ShellBench,
  options?: ShellOptions,
) {
  const { exitCode, text, isCut } = await watch(command, bench, options);
  if (isCut) remark(bench.ctx, { pruned: "The middle of the output is left out." });
  const advice = isCut
    ? remark(bench.ctx, { hint: "To see the rest, send the output to a file and read that." })
    : "";
  if (exitCode) throw new VictorError("command_failed", `Exit code ${exitCode}.\n${text}${advice}`.trimEnd());
  return text + advice || "[Done, with no output.]";
}

/** A program and its arguments as a person would type them. It is only ever shown. */
export function typed(command: readonly string[]): string {
  return command.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : JSON.stringify(word))).join(" ");
}

/** Refuses a model's word that a program would take for an option. */
export function operand(word: string): string {
  if (word && !word.startsWith("-")) return word;
  throw new VictorError("invalid_argument", `"${word}" must not be empty or begin with a dash.`);
}
