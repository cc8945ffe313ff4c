import type { Handler } from "../core/workflows/index.js";
import type { Middleware, Model, Tool } from "../index.js";
import type { Kit, Vertical } from "./vertical.js";

/** A subcommand that a plugin adds to the `victor` command. */
export interface PluginCommand {
  /** One line that describes it in the help. */
  summary: string;
  /**
   * Runs the command with the words that follow its name. `print` writes a line, made safe for a terminal.
   * Return the exit code, or nothing for 0.
   */
  run(
    operands: string[],
    io: { print(line: string): void; signal: AbortSignal },
  ): Promise<number | void> | number | void;
}

/**
 * What a package's default export adds to the `victor` command. It cannot replace anything that is already
 * there.
 */
export interface Plugin {
  name: string;
  verticals?: readonly Vertical[];
  /** Makes more tools for the command's agent. */
  tools?(kit: Kit): Tool[];
  /** Functions that make models, by the name before the colon in `--model`. */
  providers?: Readonly<Record<string, (id: string, options: { baseURL?: string; apiKey?: string }) => Model>>;
  /** Functions for the `compute` nodes of workflows, by name. */
  handlers?: Readonly<Record<string, Handler>>;
  /** More middleware for the command's agent. */
  middleware?: readonly Middleware[];
  /** Subcommands, by name. */
  commands?: Readonly<Record<string, PluginCommand>>;
}
