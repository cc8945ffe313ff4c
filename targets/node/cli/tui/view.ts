import type { PastEvent } from "../../../../src/core/agent/replay.js";
import type { RunEvent } from "../../../../src/core/journal/events.js";
import { sumUsage, type Usage } from "../../../../src/core/ports/model.js";
import { oneLine, paint, printable, type Style } from "../terminal.js";
import { describeCall, describeResult } from "../transcript.js";
import { TerminalMarkdown } from "./markdown.js";

/** What a thread looks like: finished lines go to `print`, and the rest waits in `pending`. */
export class View {
  phase = "";
  usage: Usage = sumUsage([]);
  #reply = new TerminalMarkdown();
  #thought = "";
  readonly #announced = new Set<string>();

  constructor(private readonly print: (text: string) => void) {}

  get pending(): string {
    return this.#reply.pending || paint(printable(this.#thought.slice(-2000)), "dim");
  }

  get figures(): string[] {
    const { inputTokens, outputTokens, cachedTokens, cost } = this.usage;
    const cached = cachedTokens ? ` (${Math.round((100 * cachedTokens) / inputTokens)}% cached)` : "";
    return [
      `${inputTokens} in${cached}, ${outputTokens} out`,
      ...(cost === undefined ? [] : [`$${cost.toFixed(4)}`]),
    ];
  }

  /** A line of ours, which may quote a model or a file. */
  say(line: string, style?: Style): void {
    this.flush();
    this.print(paint(printable(line), style));
  }

  show(event: RunEvent | PastEvent): void {
    if (event.type === "usage") this.usage = sumUsage([this.usage, event.usage]);
    if ("parentRunId" in event && event.parentRunId) return;
    switch (event.type) {
      case "input":
        this.say(`\n› ${event.text}\n`, "bold");
        break;
      case "phase":
        this.phase = event.phase;
        break;
      case "thinking":
        this.#thought += event.text;
        break;
      case "content":
        this.#write(event.text);
        break;
      case "retry":
        this.#reply = new TerminalMarkdown();
        this.say(`${event.message} Trying again.`, "yellow");
        break;
      case "tool_call":
        if (!this.#announced.has(event.id)) this.say(describeCall(event.name, event.args), "cyan");
        this.#announced.add(event.id);
        break;
      case "tool_result":
        this.say(
          `${describeResult(event.name, event.output, event.isError)} (${event.durationMs} ms)`,
          event.isError ? "red" : "dim",
        );
        break;
      case "usage":
        this.flush();
    }
  }

  flush(): void {
    if (this.#thought) this.print(paint(printable(`Thought: ${oneLine(this.#thought, 200)}`), "dim"));
    this.#thought = "";
    const rest = this.#reply.end();
    if (rest) this.print(rest);
  }

  #write(text: string): void {
    if (this.#reply.isEmpty) this.flush();
    const finished = this.#reply.write(text);
    if (finished) this.print(finished);
  }
}
