import type { ApprovalRequest, Interrupt } from "../../src/core/journal/turns.js";
import { h, visible } from "./dom.js";

/** Shows all that a call would do, or asks a tool's question. */
export function cardOf({ kind, value }: Interrupt, onAnswer: (answer: unknown) => void): HTMLElement {
  const { tool, reason, args, preview } = (kind ? value : {}) as Partial<ApprovalRequest>;
  const text = preview ?? (typeof value === "string" ? value : JSON.stringify(args ?? value, null, 2));
  const isDiff = text.startsWith("--- ");
  const styleOf = (line: string) =>
    !isDiff
      ? "plain"
      : /^(?:@@|(?:---|\+\+\+) [ab/])/.test(line)
        ? "faint"
        : ({ "+": "added", "-": "removed" }[line.charAt(0)] ?? "plain");
  const lines = visible(text)
    .trimEnd()
    .split("\n")
    .map((line) => h(`span.${styleOf(line)}`, {}, line));

  const placeholder = kind ? "Or say what to do instead" : "Your answer";
  const words = h("input", { placeholder, ariaLabel: placeholder });
  const answer = (approved: boolean) => {
    choices.replaceChildren(kind ? (approved ? "Allowed" : "Declined") : words.value);
    onAnswer(kind ? { approved, reason: (!approved && words.value) || undefined } : words.value);
  };
  const choices = h(
    "form.choices",
    { onsubmit: (event) => event.preventDefault() ?? answer(false) },
    !!kind && h("button.primary", { type: "button", onclick: () => answer(true) }, "Allow"),
    // Any answer passes a breakpoint. A new message declines it.
    kind !== "breakpoint" && h("button", {}, kind ? "Decline" : "Answer"),
    kind !== "breakpoint" && words,
  );
  const title = kind ? `Allow ${tool ?? "this"}?` : "A question";
  return h(
    "section.approval",
    { tabIndex: -1, ariaLabel: title },
    h("h2", {}, title),
    !!reason && h("p.reason", {}, reason),
    h("pre", {}, ...lines),
    choices,
  );
}
