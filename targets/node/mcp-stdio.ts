// `#mcp-stdio` on Node and Deno.
import type { Transport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { Program } from "../../src/adapters/mcp/no-stdio.js";

/** The SDK starts the program with cross-spawn, which finds `npx` and other `.cmd` shims on Windows. */
export function stdioTransport(program: Program, onLog: (text: string) => void): Transport {
  const transport = new StdioClientTransport({ ...program, stderr: "pipe" });
  transport.stderr?.on("data", (bytes) => onLog(`${bytes}`));
  return transport;
}
