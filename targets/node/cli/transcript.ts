import type { AgentResult } from "../../../src/core/agent/agent.js";
import type { RunEvent } from "../../../src/core/journal/events.js";
import { isPlainObject, type Json } from "../../../src/core/json.js";
import { note, oneLine, status, write } from "./terminal.js";

export function describeCall(name: string, args: Json): string {
  const shown = (value: unknown) => oneLine(JSON.stringify(value), 80);
  const words = isPlainObject(args)
    ? Object.entries(args).map(([key, value]) => `${key}=${shown(value)}`)
    : [shown(args)];
  return oneLine(`→ ${name} ${words.join(" ")}`, 300);
}

export function describeResult(name: string, output: Json, isError: boolean): string {
  const text = typeof output === "string" ? output : JSON.stringify(output);
  return `  ${isError ? "✗" : "✓"} ${oneLine(`${name}: ${text}`, isError ? 200 : 72)}`;
}

/**
 * Shows one turn to a person. A terminal gets the model's text as it comes. A pipe gets only the answer,
 * so text is held until it is known whether a call follows it.
 */
export class Transcript {
  readonly #live = process.stdout.isTTY;
  /** A call is announced again when its run resumes. */
  readonly #announced = new Set<string>();
  #reply = "";

  show(event: RunEvent<AgentResult>): void {
    // The only run inside ours is the one that summarises a full prompt.
    if (event.parentRunId) {
      if (event.type === "phase" && event.phase === "act") status("The window is full. Summarising…");
      return;
    }
    switch (event.type) {
      case "phase":
        if (event.phase === "act") status("Waiting for the model…");
        break;
      case "thinking":
        write(process.stderr, event.text, "dim");
        break;
      case "content":
        this.#reply += event.text;
        if (this.#live) write(process.stdout, event.text);
        break;
      case "retry":
        this.#reply = "";
        note(`${event.message} Trying again.`, "yellow");
        break;
      case "tool_call":
        this.#setAside();
        if (!this.#announced.has(event.id)) note(describeCall(event.name, event.args), "cyan");
        this.#announced.add(event.id);
        break;
      case "tool_result":
        note(describeResult(event.name, event.output, event.isError), event.isError ? "red" : "dim");
        break;
      case "stream_end":
        this.#end(event.result);
    }
  }

  #end({ status, reason, text }: AgentResult): void {
    if (status !== "done" && reason !== "length") this.#setAside();
    else if (!this.#live || !this.#reply) write(process.stdout, text);
  }

  #setAside(): void {
    if (!this.#live && this.#reply.trim()) note(this.#reply.trim());
    this.#reply = "";
  }
}
