import { checkCounts } from "../../core/errors.js";
import { checkOptions } from "../../core/options.js";
import type { ShellOptions } from "../../core/ports/shell.js";

/** For the `run` of our shells. */
export function checkShellOptions(options: ShellOptions): void {
  const bounds = ["timeoutMs", "maxOutputChars", "signal", "limits", "needsHistory"] as const;
  checkOptions("shell.run()", options, ["cwd", "stdin", "env", "onOutput", ...bounds]);
  checkCounts(1, { timeoutMs: options.timeoutMs, maxOutputChars: options.maxOutputChars });
}
