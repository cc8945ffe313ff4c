import type { Prompt, Reply } from "../../src/core/view/prompts.js";
import { h, visible } from "./dom.js";

/** Shows all that a call would do, or asks a tool's question. */
export function cardOf(prompt: Prompt, onReply: (reply: Reply) => void): HTMLElement {
  const { title, reason, details, isDiff, choices: offered = [] } = prompt;
  const text = [details, ...offered.map((choice, index) => `${index + 1}. ${choice}`)].join("\n");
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

  const isApproval = prompt.type === "approval";
  const placeholder = isApproval ? "Or say what to do instead" : "Your answer";
  const words = h("input", { placeholder, ariaLabel: placeholder });
  const reply = (said: Reply, shown: string) => {
    choices.replaceChildren(shown);
    onReply(said);
  };
  const submit = () =>
    isApproval
      ? reply({ approved: false, reason: words.value || undefined }, "Declined")
      : reply(words.value, words.value);
  // A breakpoint is declined by a new message.
  const takesWords = prompt.interrupt.kind !== "breakpoint";
  const choices = h(
    "form.choices",
    { onsubmit: (event) => event.preventDefault() ?? submit() },
    isApproval && h("button.primary", { type: "button", onclick: () => reply(true, "Allowed") }, "Allow"),
    takesWords && h("button", {}, isApproval ? "Decline" : "Answer"),
    takesWords && words,
  );
  return h(
    "section.approval",
    { tabIndex: -1, ariaLabel: title },
    h("h2", {}, title),
    !!reason && h("p.reason", {}, reason),
    h("pre", {}, ...lines),
    choices,
  );
}
