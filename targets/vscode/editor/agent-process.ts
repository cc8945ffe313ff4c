import { fork } from "node:child_process";
import { createBirpc } from "birpc";
import type * as vscode from "vscode";
import { type AgentCalls, type EditorCalls, NO_TIME_LIMIT } from "../protocol.js";

/** A model that is at work in native code may not hear the request to stop. */
const PATIENCE_MS = 5000;

export type AgentProcess = ReturnType<typeof startAgent>;

interface Place {
  program: string;
  folder: string;
  keys: Record<string, string>;
  log: vscode.OutputChannel;
}

/** Runs the agent on the editor's own Node. `onCrash` is called if it ends before `end`. */
export function startAgent({ program, folder, keys, log }: Place, calls: EditorCalls, onCrash: () => void) {
  const child = fork(program, {
    cwd: folder,
    env: { ...process.env, ...keys, ELECTRON_RUN_AS_NODE: "1" },
    execArgv: [],
    serialization: "advanced",
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  for (const stream of [child.stdout, child.stderr])
    stream?.setEncoding("utf8").on("data", (text) => log.append(text));
  const rpc = createBirpc<AgentCalls, EditorCalls>(calls, {
    post: (message) => child.connected && child.send(message),
    on: (listener) => child.on("message", listener),
    off: (listener) => child.off("message", listener),
    ...NO_TIME_LIMIT,
  });

  function onEnd(cause: unknown): void {
    if (rpc.$closed) return;
    log.appendLine(`The agent's process has ended: ${cause}`);
    rpc.$close(new Error("The agent's process has ended."));
    onCrash();
  }
  child.on("error", onEnd).on("exit", (code, signal) => onEnd(signal ?? code));

  return {
    calls: rpc,
    end(): void {
      rpc.$close(new Error("The agent was restarted."));
      if (child.connected) child.disconnect();
      setTimeout(() => child.kill("SIGKILL"), PATIENCE_MS).unref();
    },
  };
}
