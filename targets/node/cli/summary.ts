import { isPostgres } from "../../../src/adapters/postgres/address.js";
import type { AgentResult } from "../../../src/core/agent/agent.js";
import { variable } from "../variables.js";
import { pausedNote } from "./approvals.js";
import type { Flags } from "./flags.js";
import { note } from "./terminal.js";

const STOPS: Record<string, string> = {
  aborted: "interrupted",
  budget: "the budget is used up",
  incomplete: "the job is not done",
  length: "the reply reached the model's token limit",
  loop: "the model kept repeating its calls",
  max_steps: "the turn used all its steps",
};

/** Ends a turn: how to go on if it did not finish, then its tokens and time. */
export function summarise(
  { status, reason = "", thread, usage, interrupts, waits }: AgentResult,
  ms: number,
  flags: Flags,
): void {
  const command = resumeCommand(thread, flags);
  if (status === "paused") pausedNote({ interrupts, waits }, command);
  if (status === "stopped") {
    const advice = reason === "length" || reason === "incomplete" ? "" : ` To go on, run:\n  ${command}`;
    note(`Stopped: ${STOPS[reason] ?? reason}.${advice}`, "yellow");
  }
  const { inputTokens, outputTokens, cachedTokens, cost } = usage;
  const tokens = `${inputTokens} tokens in${cachedTokens ? ` (${cachedTokens} cached)` : ""}, ${outputTokens} out`;
  const figures = [
    inputTokens + outputTokens ? tokens : "tokens not reported",
    cost && `$${cost.toFixed(4)}`,
    `${(ms / 1000).toFixed(1)} s`,
    `thread ${thread}`,
  ];
  note(figures.filter(Boolean).join(" · "), "dim");
}

export function resumeCommand(thread: string, flags: Flags): string {
  return commandLine("sessions", "resume", thread, ...unremembered(flags));
}

/** The flags that a run must be given again to go on with the same tools, since a thread may not choose them. */
export function unremembered(flags: Flags): string[] {
  const names = ["handlers", "db", "mcp", "sandbox", "allow-host", "embedder"] as const;
  // The address of a database may have a password, and this line may well go to a log.
  const db =
    flags.db === variable("VICTOR_DB") ? undefined : isPostgres(flags.db ?? "") ? "ADDRESS" : flags.db;
  const shown = { ...flags, db };
  return [
    ...names.flatMap((name) => (shown[name] ? [`--${name}`, shown[name]] : [])),
    ...(flags.plan ? ["--plan"] : []),
  ];
}

/** A command to paste into a shell, which starts the way that this one was started. */
export function commandLine(...words: string[]): string {
  const { npm_command, npm_package_name } = process.env;
  const inClone = npm_command === "start" && npm_package_name === "victor-edge";
  const program = inClone ? "npm start --" : npm_command === "exec" ? "npx victor" : "victor";
  const quoted = (word: string) => (/^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return [program, ...words.map(quoted)].join(" ");
}
