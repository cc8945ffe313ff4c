export interface ShellOptions {
  /** Relative to the workspace, and inside it. */
  cwd?: string;
  stdin?: string;
  /** Added to the shell's own variables. */
  env?: Record<string, string>;
  timeoutMs?: number;
  /** Ends the command and everything it started. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
  onOutput?(text: string, stream: "stdout" | "stderr"): void;
}

export interface ShellResult {
  exitCode: number;
  stdout: string;
  stderr: string;
  timedOut: boolean;
}

export interface Shell {
  /**
   * Runs a shell line, or a program with its arguments, which no shell then interprets. A command that
   * fails is a result, not an error.
   */
  run(command: string | readonly string[], options?: ShellOptions): Promise<ShellResult>;
}
