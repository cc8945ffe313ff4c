import type { AgentResult } from "../../../src/core/agent/agent.js";
import type { RunEvent } from "../../../src/core/journal/events.js";
import { isPlainObject, type Json } from "../../../src/core/json.js";
import { ThreadFollower } from "../../../src/core/view/fold.js";
import type { ViewChange } from "../../../src/core/view/view.js";
import { note, oneLine, type Style, status, write } from "./terminal.js";

function describeCall(name: string, args: Json): string {
  const shown = (value: unknown) => oneLine(JSON.stringify(value), 80);
  const words = isPlainObject(args)
    ? Object.entries(args).map(([key, value]) => `${key}=${shown(value)}`)
    : [shown(args)];
  return oneLine(`→ ${name} ${words.join(" ")}`, 300);
}

function describeResult(name: string, output: Json, isError: boolean): string {
  const text = typeof output === "string" ? output : JSON.stringify(output);
  return `  ${isError ? "✗" : "✓"} ${oneLine(`${name}: ${text}`, isError ? 200 : 72)}`;
}

/** The line for a call or its result. Those of a subagent are indented. */
export function callLineOf(change: ViewChange): [line: string, style: Style] | undefined {
  const indent = "    ".repeat(change.within.length);
  if (change.type === "call") return [indent + describeCall(change.call.name, change.call.args), "cyan"];
  if (change.type !== "call_end") return undefined;
  const { name, output = null, status } = change.call;
  return [indent + describeResult(name, output, status !== "done"), status === "done" ? "dim" : "red"];
}

export const REPLACED = "That reply was withdrawn.";

/**
 * Shows one turn to a person. A terminal gets the model's text as it comes. A pipe gets only the answer,
 * so text is held until it is known whether a call follows it.
 */
export class Transcript {
  readonly #live = process.stdout.isTTY;
  readonly #follower = new ThreadFollower();
  #reply = "";

  show(event: RunEvent<AgentResult>): void {
    for (const change of this.#follower.push(event)) this.#showChange(change);
    if (event.type === "phase" && event.phase === "act") status("Waiting for the model…");
    if (event.type === "retry") note(`${event.message} Trying again.`, "yellow");
    if (event.type === "stream_end") this.#end(event.result);
  }

  #showChange(change: ViewChange): void {
    const line = callLineOf(change);
    if (line) {
      this.#setAside();
      note(...line);
    }
    if (change.message.path) return;
    if (change.type === "thinking") write(process.stderr, change.text, "dim");
    if (change.type === "text") {
      this.#reply += change.text;
      if (this.#live) write(process.stdout, change.text);
    }
    if (change.type === "withdrawn" && change.cause !== "unfinished") {
      this.#reply = "";
      if (this.#live && change.cause === "replaced") note(REPLACED, "yellow");
    }
  }

  #end({ status, reason, text }: AgentResult): void {
    if (status !== "done" && reason !== "length" && reason !== "incomplete") this.#setAside();
    else if (!this.#live || !this.#reply) write(process.stdout, text);
  }

  #setAside(): void {
    if (!this.#live && this.#reply.trim()) note(this.#reply.trim());
    this.#reply = "";
  }
}
