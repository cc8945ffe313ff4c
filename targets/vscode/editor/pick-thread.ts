import * as vscode from "vscode";
import { messageOf } from "../../../src/core/errors.js";
import type { AgentCalls } from "../protocol.js";

const LISTED = 100;
const TYPING_MS = 250;

/** Lists the project's threads, searches their messages for what is typed, and returns the one that is chosen. */
export function pickThread(agent: Pick<AgentCalls, "threads">): Promise<string | undefined> {
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { thread?: string }>();
  picker.placeholder = "Search the titles and messages of this folder's threads";
  let timer: NodeJS.Timeout | undefined;

  async function search(): Promise<void> {
    const words = picker.value;
    picker.busy = true;
    const items = await agent.threads(words, LISTED + 1).then(
      (found) => [
        ...found.slice(0, LISTED).map(({ thread, title, status, updatedAt }) => ({
          thread,
          label: (title || thread).replaceAll("$(", "\\$("),
          description: `${new Date(updatedAt).toLocaleString()}${status === "done" ? "" : `, ${status}`}`,
        })),
        ...(found.length > LISTED ? [{ label: "Type to find older threads" }] : []),
        ...(found.length ? [] : [{ label: "No thread was found" }]),
      ],
      (error) => [{ label: messageOf(error) }],
    );
    if (words !== picker.value) return;
    picker.items = items.map((item) => ({ ...item, alwaysShow: true }));
    picker.busy = false;
  }

  picker.onDidChangeValue(() => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_MS);
  });
  picker.show();
  void search();
  return new Promise<string | undefined>((resolve) => {
    picker.onDidAccept(() => picker.selectedItems[0]?.thread && resolve(picker.selectedItems[0].thread));
    picker.onDidHide(() => resolve(undefined));
  }).finally(() => {
    clearTimeout(timer);
    picker.dispose();
  });
}
