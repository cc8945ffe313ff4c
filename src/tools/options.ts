import { checkCounts, invalidArgument } from "../core/errors.js";
import type { Files } from "../core/ports/files.js";
import type { Shell } from "../core/ports/shell.js";

/**
 * The settings that all built-in tools share: when they ask first, what they may not read, and their limits.
 */
export interface ToolOptions {
  /**
   * By default a run pauses before a call that sends data out, or runs a program that no sandbox confines.
   * `true` adds each write and each command, and `false` never pauses.
   */
  needsApproval?: boolean;
  /** Changes which files count as credentials, in the lines of a .gitignore: `"vault/"` adds, `"!.env"` allows. */
  secretFiles?: readonly string[];
  /**
   * About how many characters one result may have. For files and commands, the default fills about a
   * quarter of the model's window, from 4,000 to 50,000. Otherwise it is 4,000.
   */
  maxOutputChars?: number;
  /** How long a command may run. The default is two minutes. */
  timeoutMs?: number;
}

/** The options of built-in tools that work on files. */
export interface WorkspaceOptions extends ToolOptions {
  /** The files that the tools work on, such as `localFiles(".")`. */
  files: Files;
  /** Runs the tools' commands. Without it, there is no tool that runs a program. */
  shell?: Shell;
}

export type Settings = Required<Omit<ToolOptions, "secretFiles">>;

/** A token has about four characters, so as many characters as the window has tokens fill a quarter of it. */
const charsFor = (window = 0) => Math.min(Math.max(window, 4000), 50_000);

export function settingsOf(options: ToolOptions, contextWindow?: number): Settings {
  const { needsApproval = false, maxOutputChars = charsFor(contextWindow), timeoutMs = 120_000 } = options;
  checkCounts(500, { maxOutputChars });
  checkCounts(1, { timeoutMs });
  return { needsApproval, maxOutputChars, timeoutMs };
}

export function checkFiles(options: WorkspaceOptions): void {
  if (!options?.files) throw invalidArgument('Each preset and tool needs `files`, such as localFiles(".").');
}
