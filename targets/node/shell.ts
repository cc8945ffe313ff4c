import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { stat } from "node:fs/promises";
import { constants } from "node:os";
import { resolve } from "node:path";
import process from "node:process";
import { pipeline, Readable } from "node:stream";
import { onAbort } from "../../src/core/async.js";
import { invalidArgument, VictorError } from "../../src/core/errors.js";
import { getOrCreate } from "../../src/core/get-or-create.js";
import { checkChoice, checkOptions } from "../../src/core/options.js";
import type { Shell, ShellOptions, ShellResult } from "../../src/core/ports/shell.js";
import { after } from "../../src/core/time.js";
import { Excerpt } from "../../src/tools/excerpt.js";
import { checkShellOptions } from "../../src/tools/run/shell-options.js";
import { inheritedVariables, UNATTENDED } from "./environment.js";
import { endGroup, endTree } from "./process-tree.js";
import { inBash, runProgram } from "./programs.js";
import { limiterOf } from "./sandbox/limits.js";
import { confinement } from "./sandbox/sandbox.js";
import { type SandboxOptions, viewOf } from "./sandbox/view.js";
import { workspaceAt } from "./workspace.js";

/** How long the output may stay open after the command ended, held by a process that left its group. */
const DRAIN_MS = 500;
const NO_HISTORY =
  "[Git does not work in this shell, since its history may hold credentials or a path that is off limits. Use the git tools.]\n";
const FOR_THE_TOOLS =
  "It belongs to the preset, as in presets.default({ ...localWorkspace(root), needsApproval }).";
const MISPLACED = {
  network: "It belongs inside sandbox, as in { sandbox: { network: true } }.",
  needsApproval: FOR_THE_TOOLS,
  secretFiles: FOR_THE_TOOLS,
};

/**
 * The environment and the sandbox of a shell on this machine, for `localShell()`, `localWorkspace()` and
 * `gitWorktrees()`.
 */
export interface LocalShellOptions {
  /**
   * Environment variables for every command. Of this process's own, only paths, user and locale are passed
   * on.
   */
  env?: Record<string, string | undefined>;
  /**
   * Confines each command to the workspace, with no network. If you ask for it where that cannot be done, no
   * command runs. By default `localShell()` has no sandbox, and the others have one where the machine allows
   * it.
   */
  sandbox?: boolean | SandboxOptions;
}

/** The settings of the sandbox that these options ask for, if they ask for one. */
export function sandboxOf(where: string, options: LocalShellOptions): SandboxOptions | undefined {
  checkOptions(where, options, ["env", "sandbox"], MISPLACED);
  const { sandbox } = options;
  if (typeof sandbox === "boolean" || sandbox === undefined) return sandbox ? {} : undefined;
  checkOptions("sandbox", sandbox, ["network", "read", "write"]);
  checkChoice("sandbox.network", sandbox.network, [true, false]);
  if (![sandbox.read ?? [], sandbox.write ?? []].every(Array.isArray))
    throw invalidArgument("sandbox.read and sandbox.write are lists of paths.");
  return sandbox;
}

/** Runs commands on this machine, starting in `root`. Without `sandbox`, a command can do what the user can. */
export function localShell(root: string, settings: LocalShellOptions = {}): Shell {
  const locate = workspaceAt(root);
  const sandbox = sandboxOf("localShell()", settings);
  const limiters = new Map<string, ReturnType<typeof limiterOf>>();

  async function confined(command: string | readonly string[], cwd: string, options: ShellOptions) {
    const { real } = await locate(".");
    const limiter = getOrCreate(limiters, real, () => limiterOf(real, run));
    const { view, hidesHistory } = await limiter(viewOf(real, sandbox as SandboxOptions), options);
    // A program goes through `exec`, so that a missing one ends with 127 as it does outside.
    const inside = typeof command === "string" ? [command] : ['exec "$@"', "sh", ...command];
    return { words: [...(await confinement(real, cwd, view)), "/bin/sh", "-c", ...inside], hidesHistory };
  }

  async function run(command: string | readonly string[], options: ShellOptions = {}): Promise<ShellResult> {
    checkShellOptions(options);
    const { cwd = ".", signal } = options;
    const given = [command].flat();
    if (!given[0] || given.some((word) => word.includes("\0"))) {
      throw invalidArgument("A command must not be empty or hold a NUL character.");
    }
    const { real } = await locate(cwd);
    if (!(await stat(real).catch(() => undefined))?.isDirectory()) {
      throw new VictorError("not_a_directory", `"${cwd}" is not a folder, so nothing can run there.`);
    }
    const wanted = typeof command === "string" ? inBash(command, realPathOf(root)) : command;
    const { words, hidesHistory } = sandbox
      ? await confined(wanted, real, options)
      : { words: [wanted].flat(), hidesHistory: false };
    signal?.throwIfAborted();

    const spawning = {
      cwd: real,
      env: { ...inheritedVariables(), ...UNATTENDED, ...settings.env, ...options.env },
      shell: typeof wanted === "string" && !sandbox,
      // A group of its own can be ended as one, and has no terminal on which to ask for a password.
      detached: process.platform !== "win32",
      windowsHide: true,
    };
    const result = await runProgram(words, spawning, (child) => supervise(child, options));
    signal?.throwIfAborted();
    if (!hidesHistory || !/^(?:fatal|error): /m.test(result.stderr + result.stdout)) return result;
    options.onOutput?.(NO_HISTORY, "stderr");
    return { ...result, stderr: result.stderr + NO_HISTORY };
  }

  return {
    get root() {
      return realPathOf(root);
    },
    offline: !!sandbox && !sandbox.network,
    confined: !!sandbox,
    run,
  };
}

/** As a command sees it, which is how a language server names files. */
const realPathOf = (folder: string) => (existsSync(folder) ? realpathSync(folder) : resolve(folder));

async function supervise(child: ChildProcessWithoutNullStreams, options: ShellOptions): Promise<ShellResult> {
  const { stdin, timeoutMs, maxOutputChars = 1_000_000, signal, onOutput } = options;
  const output = { stdout: new Excerpt(maxOutputChars), stderr: new Excerpt(maxOutputChars) };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text: string) => {
      output[stream].add(text);
      onOutput?.(text, stream);
    });
  }
  // A command need not read its input.
  if (typeof stdin === "object")
    pipeline(Readable.fromWeb(stdin as never, { objectMode: true }), child.stdin, () => {});
  else child.stdin.on("error", () => {}).end(stdin);

  let timedOut = false;
  let cancel = after(timeoutMs ?? Infinity, () => {
    timedOut = true;
    endTree(child);
  });
  const unsubscribe = onAbort(signal, () => endTree(child));
  child.on("exit", () => {
    unsubscribe();
    cancel();
    endGroup(child);
    cancel = after(DRAIN_MS, () => {
      child.stdout.destroy();
      child.stderr.destroy();
    });
  });

  const exitCode = await new Promise<number>((end) => {
    child.on("close", (code, name) => end(code ?? 128 + (name ? constants.signals[name] : 0)));
    child.on("error", (error: NodeJS.ErrnoException) => {
      output.stderr.add(`${error.message}\n`);
      end(error.code === "ENOENT" ? 127 : 126);
    });
  });
  unsubscribe();
  cancel();
  return { exitCode, stdout: `${output.stdout}`, stderr: `${output.stderr}`, timedOut };
}
