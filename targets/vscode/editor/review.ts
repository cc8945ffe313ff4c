// A change that waits for approval, in the editor's own diff view.
import * as vscode from "vscode";
import { stopwatch } from "../../../src/core/time.js";
import type { AgentCalls, TextChange, Update } from "../protocol.js";

export const REVIEW_SCHEME = "victor-change";
/** The second click of a double click lands on the next change, and must not allow that. */
const SETTLE_MS = 500;

interface Review {
  interrupt: string;
  diff: string;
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
  #count = 0;

  constructor(private readonly changesIn: AgentCalls["changesIn"]) {}

  provideTextDocumentContent({ query }: vscode.Uri): string {
    const [number, index, side] = query.split("-");
    const review = [...this.#waiting.values()].find((own) => `${own.number}` === number);
    return review?.changes?.[Number(index)]?.[side as "before" | "after"] ?? "";
  }

  /** Closes the tabs of what no longer waits, and opens one for the next change. */
  async follow(update: Update | undefined): Promise<void> {
    const [before, waiting] = [this.#waiting, new Map<string, Review>()];
    for (const { id, kind, value } of update?.state.view.interrupts ?? []) {
      if (kind !== "approval" || !value.preview || !update?.editTools.includes(value.tool)) continue;
      const key = JSON.stringify([update.thread, id, value.preview]);
      waiting.set(key, before.get(key) ?? { interrupt: id, diff: value.preview, number: ++this.#count });
    }
    this.#waiting = waiting;
    const over = [...before].flatMap(([key, { label }]) => (label && !waiting.has(key) ? label : []));
    const tabs = openTabs().filter((tab) => over.some((label) => tab.label.startsWith(label)));
    const [next] = waiting;
    if (next && !before.has(next[0])) await this.show(next[1].interrupt, true);
    if (tabs.length) await vscode.window.tabGroups.close(tabs, true);
  }

  /** Returns false if the change cannot be shown so. */
  async show(interrupt: string, preserveFocus = false): Promise<boolean> {
    const isOwn = (own: Review) => own.interrupt === interrupt;
    const review = [...this.#waiting.values()].find(isOwn);
    if (!review) return false;
    review.changes ??= await this.changesIn(review.diff);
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
    return (review?.sinceShown?.() ?? 0) > SETTLE_MS ? review?.interrupt : undefined;
  }
}
