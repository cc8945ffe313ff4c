// Marking a turn, and saving it as a case.
import type { ClientThread } from "../../../src/core/client/thread.js";
import type { Case } from "../../../src/core/evaluation/cases.js";
import type { TracedRun } from "../../../src/core/inspect/trace.js";
import { isPlainObject, tryParseJson } from "../../../src/core/json.js";
import { type Child, h } from "../dom.js";
import { block, field, form } from "./parts.js";
import { attempt } from "./screen.js";
import { download, pathOf, read } from "./server.js";

/** A second click takes the mark away. */
export function markButtons(thread: ClientThread, { turn, mark }: TracedRun): HTMLElement[] {
  if (turn === undefined) return [];
  return (["good", "bad"] as const).map((value) => {
    const isSet = mark?.value === value;
    const onclick = () => attempt(() => thread.mark(turn, isSet ? null : value, { note: mark?.note }));
    return h(
      `button.${value}`,
      { type: "button", ariaPressed: `${isSet}`, onclick },
      value === "good" ? "Good" : "Bad",
    );
  });
}

export function noteForm(thread: ClientThread, { turn, mark }: TracedRun): Child[] {
  const note = h("textarea", { rows: 4, value: mark?.note ?? "" });
  const save = () =>
    thread.mark(turn as number, mark?.value ?? null, { note: note.value }).then(() => "Saved.");
  return [h("h2", {}, `Why this turn is ${mark?.value}`), form("Save the note", save, field("Note", note))];
}

export async function caseForm(thread: string, run: TracedRun): Promise<Child[]> {
  // Only `victor inspect` has a file to save to.
  const [{ id, input, expected, calls, ...rest }, place] = await Promise.all([
    read<Case>(pathOf(thread, `cases/${encodeURIComponent(run.id)}`)),
    read<{ file: string }>("cases").catch(() => undefined),
  ]);
  // An edited call has a second result, for the arguments that a person gave it.
  const made = calls ?? rest.recorded?.results?.map(({ name, args }) => ({ name, args })) ?? [];
  const name = h("input", { value: id, required: true });
  const words = h("textarea", {
    rows: 4,
    value: isPlainObject(expected) ? JSON.stringify(expected) : `${expected ?? ""}`,
  });
  const sameCalls = h("input", { type: "checkbox", checked: !!calls });

  async function save(): Promise<string> {
    const phrases = words.value
      .split("\n")
      .flatMap((line) => (/[\p{L}\p{N}]/u.test(line) ? line.trim() : []));
    if (!phrases.length && !sameCalls.checked)
      throw new Error("Say what a right answer contains, or expect the same calls.");
    const typed = rest.recorded?.output && tryParseJson(words.value);
    const item = {
      ...{ id: name.value.trim(), input },
      expected: isPlainObject(typed) ? typed : phrases.length > 1 ? phrases : phrases[0],
      calls: sameCalls.checked ? made : undefined,
      ...rest,
    };
    if (!place) {
      download("case.jsonl", new Blob([`${JSON.stringify(item)}\n`]));
      return "Add its line to your file of cases, and run that with victor eval.";
    }
    const { count } = await read<{ count: number }>("cases", item);
    return `Saved as case ${count} of ${place.file}. Run them with: victor eval ${place.file} --agent MODULE`;
  }
  return [
    h("h2", {}, "Save as a case"),
    form(
      place ? `Save to ${place.file}` : "Download the case",
      save,
      h("div", {}, h("small", {}, "Input"), block(input)),
      field("A right answer contains (a phrase on each line; keep only what matters)", words),
      h(
        "label.check",
        {},
        sameCalls,
        made.length ? `Expect the same calls: ${made.map((call) => call.name).join(", ")}` : "Expect no call",
      ),
      field("The case's id", name),
      h(
        "p.soft",
        {},
        "The case also holds the earlier messages and what the tools returned, so that no tool has to run again.",
      ),
    ),
  ];
}
