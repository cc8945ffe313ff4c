import { type ThreadEvent, ThreadFollower } from "../../../../src/core/view/fold.js";
import type { ThreadView, ViewChange } from "../../../../src/core/view/view.js";
import { oneLine, paint, printable, type Style } from "../terminal.js";
import { callLineOf, REPLACED } from "../transcript.js";
import { TerminalMarkdown } from "./markdown.js";

/** What a thread looks like: finished lines go to `print`, and the rest waits in `pending`. */
export class View {
  phase = "";
  readonly #follower = new ThreadFollower();
  #reply = new TerminalMarkdown();
  #thought = "";

  constructor(private readonly print: (text: string) => void) {}

  get status(): ThreadView["status"] {
    return this.#follower.view.status;
  }

  get pending(): string {
    return this.#reply.pending || paint(printable(this.#thought.slice(-2000)), "dim");
  }

  get figures(): string[] {
    const { inputTokens, outputTokens, cachedTokens, cost } = this.#follower.view.usage;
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

  /** What the user has typed. */
  echo(text: string): void {
    this.say(`\n› ${text}\n`, "bold");
  }

  show(event: ThreadEvent): void {
    for (const change of this.#follower.push(event)) this.#showChange(change);
    if (event.path) return;
    // A live input was echoed as it was typed.
    if (event.type === "input" && "at" in event) this.echo(event.text);
    if (event.type === "phase") this.phase = event.phase;
    if (event.type === "retry") this.say(`${event.message} Trying again.`, "yellow");
  }

  #showChange(change: ViewChange): void {
    const [line, style] = callLineOf(change) ?? [];
    if (line) this.say(change.type === "call_end" ? `${line} (${change.call.durationMs} ms)` : line, style);
    if (change.message.path) return;
    if (change.type === "thinking") this.#thought += change.text;
    if (change.type === "text") this.#write(change.text);
    if (change.type === "reply_end") this.flush();
    if (change.type === "withdrawn" && change.cause !== "unfinished") {
      this.#reply = new TerminalMarkdown();
      if (change.cause === "replaced") this.say(REPLACED, "yellow");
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
