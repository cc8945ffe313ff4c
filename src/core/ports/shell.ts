/**
 * Says which paths of a workspace a tool call may not see or change. Each function is given a path relative
 * to the root, with forward slashes.
 */
export interface PathLimits {
  /** Whether the path may not be read, listed or changed. */
  isHidden(path: string): boolean;
  /** Whether the path may not be changed. */
  isReadOnly(path: string): boolean;
  /** Whether a sandbox may pass over this folder when it looks for what to hide. */
  isPassedOver?(folder: string): boolean;
}

/** The options of one command that a `Shell` runs. */
export interface ShellOptions {
  /** The folder to run in, relative to the workspace and inside it. The default is its root. */
  cwd?: string;
  /** The command's input. With a stream, the caller can talk with a program while it runs. */
  stdin?: string | ReadableStream<string>;
  /** Environment variables, which are added to the shell's own. */
  env?: Record<string, string>;
  /** Ends the command and everything it started. The result then has `timedOut` and the output so far. */
  timeoutMs?: number;
  /** Ends the command and everything it started. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** How much of each stream the result keeps: its start and end, around a note. The default is 1,000,000. */
  maxOutputChars?: number;
  /** Paths that the command must not see or change. Only a shell that is `confined` keeps to them. */
  limits?: readonly PathLimits[];
  /** Set by the git tools, which leave out what is hidden by themselves. A sandbox then leaves git's folder whole. */
  needsHistory?: boolean;
  /** Gets all output: as it comes, or at the end from a shell that cannot stream. */
  onOutput?(text: string, stream: "stdout" | "stderr"): void;
}

/** How a command ended, and what it printed. */
export interface ShellResult {
  /** 127 if there is no such program, and 128 plus its number if a signal ended it. */
  exitCode: number;
  stdout: string;
  stderr: string;
  /** Whether the command was ended because it ran out of time. */
  timedOut: boolean;
}

/**
 * Runs commands in a workspace, for tools. `localShell()` makes one that runs this machine's programs, and
 * `virtualShell()` one that needs none.
 */
export interface Shell {
  /** The workspace's absolute path, if this shell runs the programs of a real machine. */
  readonly root?: string;
  /** Set if no command can reach a network: it is sandboxed without one, or it runs no real programs. */
  readonly offline?: boolean;
  /** Set if a command can change nothing outside the workspace, and keeps to the `limits` that it is given. */
  readonly confined?: boolean;
  /**
   * Runs a shell line, or a program with its arguments, which no shell then interprets. A command that
   * fails is a result, not an error. What it leaves running in the background ends with it.
   */
  run(command: string | readonly string[], options?: ShellOptions): Promise<ShellResult>;
}
