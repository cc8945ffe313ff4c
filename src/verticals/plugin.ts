import type { Handler } from "../core/workflows/index.js";
import type { Middleware, Model, Tool } from "../index.js";
import type { Kit, Vertical } from "./vertical.js";

export interface PluginCommand {
  summary: string;
  /** `print` makes text safe for a terminal. Returns the exit code, or nothing for 0. */
  run(
    operands: string[],
    io: { print(line: string): void; signal: AbortSignal },
  ): Promise<number | void> | number | void;
}

/** What a package's default export adds to the `victor` command. It can replace nothing that is there. */
export interface Plugin {
  name: string;
  verticals?: readonly Vertical[];
  tools?(kit: Kit): Tool[];
  /** By the name before the colon in `--model`. */
  providers?: Readonly<Record<string, (id: string, options: { baseURL?: string; apiKey?: string }) => Model>>;
  handlers?: Readonly<Record<string, Handler>>;
  middleware?: readonly Middleware[];
  commands?: Readonly<Record<string, PluginCommand>>;
}
