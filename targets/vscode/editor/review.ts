// A change that waits for approval, in the editor's own diff view.
import * as vscode from "vscode";
import { stopwatch } from "../../../src/core/time.js";
import type { AgentCalls, TextChange, Update } from "../protocol.js";

export const REVIEW_SCHEME = "victor-change";
/** The second click of a double click lands on the next change, and must not allow that. */
const SETTLE_MS = 500;
const TYPING_MS = 15_000;

interface Review {
  interrupt: string;
  reading: Promise<TextChange[]>;
  wasOffered?: boolean;
  number: number;
  /** Its tab's name, once it has been shown. The number in it tells the tabs apart. */
  label?: string;
  changes?: TextChange[];
  sinceShown?: () => number;
}

const openTabs = () => vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);

export class Reviews implements vscode.TextDocumentContentProvider {
  /** By thread, interrupt and diff, so that an answer is always about what its tab shows. */
  #waiting = new Map<string, Review>();
  #known = this.#waiting;
  #count = 0;
  #sinceTyping: (() => number) | undefined;

  constructor(private readonly changesIn: AgentCalls["changesIn"]) {}

  provideTextDocumentContent({ query }: vscode.Uri): string {
    const [number, index, side] = query.split("-");
    const review = [...this.#waiting.values()].find((own) => `${own.number}` === number);
    return review?.changes?.[Number(index)]?.[side as "before" | "after"] ?? "";
  }

  /** While the user works in a file, no diff opens over it, since it would take their keys. */
  noteCursor({ kind, textEditor }: vscode.TextEditorSelectionChangeEvent): void {
    if (kind && textEditor.document.uri.scheme !== REVIEW_SCHEME) this.#sinceTyping = stopwatch();
  }

  noteChatting(): void {
    this.#sinceTyping = undefined;
  }

  /** Closes the tabs of what no longer waits, and opens one for the next change. */
  async follow(update: Update | undefined): Promise<void> {
    const [before, waiting] = [this.#waiting, new Map<string, Review>()];
    for (const { id, kind, value } of update?.state.view.interrupts ?? []) {
      if (kind !== "approval" || !value.preview || !update?.editTools.includes(value.tool)) continue;
      const key = JSON.stringify([update.thread, id, value.preview]);
      // The files are read at once, since an earlier change of the same reply may alter them.
      const made = () => ({
        interrupt: id,
        number: ++this.#count,
        reading: this.changesIn(value.preview ?? "").catch(() => []),
      });
      waiting.set(key, this.#known.get(key) ?? made());
    }
    this.#waiting = waiting;
    // The run for one answer hides the other changes, and then pauses on them again.
    if (update?.state.view.status !== "running") this.#known = waiting;
    const over = [...before].flatMap(([key, review]) => (waiting.has(key) ? [] : review));
    for (const review of over) review.wasOffered = false;
    const [next] = waiting.values();
    if (next && !next.wasOffered) {
      next.wasOffered = true;
      if ((this.#sinceTyping?.() ?? TYPING_MS) >= TYPING_MS) await this.show(next.interrupt, true);
    }
    // They are looked for only now, since opening a tab makes the editor replace its list of them.
    const tabs = openTabs().filter((tab) => over.some(({ label }) => label && tab.label.startsWith(label)));
    if (tabs.length) await vscode.window.tabGroups.close(tabs, true);
  }

  /** Returns false if the change cannot be shown so. */
  async show(interrupt: string, preserveFocus = false): Promise<boolean> {
    const isOwn = (own: Review) => own.interrupt === interrupt;
    const review = [...this.#waiting.values()].find(isOwn);
    if (!review) return false;
    review.changes = await review.reading;
    const { changes, number } = review;
    const [first] = changes;
    if (!first || [...this.#waiting.values()].find(isOwn) !== review) return false;

    const sides = changes.map(({ path }, index) =>
      ["before", "after"].map((side) =>
        vscode.Uri.from({ scheme: REVIEW_SCHEME, path: `/${path}`, query: `${number}-${index}-${side}` }),
      ),
    );
    const kind = first.before === undefined ? " (new)" : first.after === undefined ? " (deleted)" : "";
    review.label = `Victor's change ${number}:${changes.length > 1 ? "" : ` ${first.path}${kind}`}`;
    review.sinceShown = stopwatch();
    const { executeCommand } = vscode.commands;
    if (changes.length === 1)
      await executeCommand("vscode.diff", ...sides.flat(), review.label, { preserveFocus, preview: false });
    else {
      const files = changes.map(({ before, after }, index) => {
        const [left, right] = sides[index] as vscode.Uri[];
        return [right, before === undefined ? undefined : left, after === undefined ? undefined : right];
      });
      await executeCommand("vscode.changes", review.label, files);
    }
    return true;
  }

  /** The change that a button belongs to. It gives its side of the diff, and the command palette gives nothing. */
  at(side?: vscode.Uri): Review | undefined {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    return [...this.#waiting.values()].find(({ number, label }) =>
      side?.scheme === REVIEW_SCHEME
        ? side.query.startsWith(`${number}-`)
        : label && tab?.label.startsWith(label),
    );
  }

  /** The interrupt to answer. */
  settledAt(side?: vscode.Uri): string | undefined {
    const review = this.at(side);
    this.noteChatting();
    return (review?.sinceShown?.() ?? 0) > SETTLE_MS ? review?.interrupt : undefined;
  }
}
