// `#mcp-stdio` in a Worker and a browser.
import type { Transport } from "@modelcontextprotocol/client";
import { invalidArgument } from "../../core/errors.js";

export interface Program {
  command: string;
  args?: string[];
  env?: Record<string, string>;
  cwd?: string;
}

export function stdioTransport(_: Program, _onLog: (text: string) => void): Transport {
  throw invalidArgument("This runtime cannot start a program. Give the server's url.");
}
