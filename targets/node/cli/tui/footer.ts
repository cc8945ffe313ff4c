// What stands below the chat: the text that is still arriving, hints, the input and the status line.
import { oneLine, paint, printable } from "../terminal.js";
import type { Typed } from "./steering.js";
import type { Tui } from "./tui.js";
import type { View } from "./view.js";

const MAX_CHOICES = 10;

interface Moment {
  /** Set while a question waits for its answer. */
  prompt?: string;
  isWorking: boolean;
  waiting: readonly Typed[];
  /** What Tab found. */
  choices: readonly string[];
}

export function footerOf(
  { editor, keys, settings, background }: Tui,
  { phase, figures, pending }: View,
  { prompt, isWorking, waiting, choices }: Moment,
) {
  const [before, after] = editor.parts;
  const isAsking = prompt !== undefined;
  const status = [
    isAsking ? "waiting for you" : isWorking ? `${phase || "starting"}… ${keys.stop} stops` : "ready",
    settings.plan ? "plan" : settings.approvals,
    ...(background.running ? [`${background.running} in background`] : []),
    ...figures,
    settings.model,
  ].join(" · ");
  const hints = [
    ...waiting.map(({ text }) => `Waiting to be sent: ${oneLine(text, 100)}`),
    ...choices.slice(0, MAX_CHOICES),
    ...(choices.length > MAX_CHOICES ? [`and ${choices.length - MAX_CHOICES} more`] : []),
  ];
  return {
    above: [pending, ...hints.map((hint) => paint(printable(hint), "dim"))].filter(Boolean).join("\n"),
    beforeCursor: paint(prompt ?? "› ", isAsking ? "yellow" : "green") + printable(before),
    afterCursor: printable(after),
    status: paint(printable(status), "dim"),
  };
}
