// The commands of the chat, by their names after "victor.". package.json has their titles and places.
import * as vscode from "vscode";
import type { ChatView } from "./chat-view.js";
import { askForKey } from "./keys.js";
import { pickThread } from "./pick-thread.js";

export function commandsOf(chat: ChatView, { secrets }: vscode.ExtensionContext) {
  const { session, reviews } = chat;
  const { window } = vscode;
  const hasThread = () => chat.latest?.state.view.status !== "empty";

  async function answer(side: vscode.Uri | undefined, approved: boolean): Promise<void> {
    const interrupt = reviews.settledAt(side);
    if (interrupt) await session.agent.answer(interrupt, approved);
  }

  return {
    ask: () => chat.focus(),
    allow: (side?: vscode.Uri) => answer(side, true),
    decline: (side?: vscode.Uri) => answer(side, false),
    undo: () => chat.undo(),
    async newThread() {
      await session.open();
      await chat.focus();
    },
    async threads() {
      const thread = await pickThread(session.agent);
      if (!thread) return;
      await session.open(thread);
      await chat.focus();
    },
    async rename() {
      if (!hasThread()) throw new Error("A thread can be renamed once it has a message.");
      const title = await window.showInputBox({
        title: "A title for this thread",
        value: chat.latest?.state.title,
      });
      if (title !== undefined) await session.agent.rename(title);
    },
    async delete() {
      const question = `Delete "${chat.latest?.state.title}"? That cannot be undone.`;
      if (!hasThread() || !(await window.showWarningMessage(question, { modal: true }, "Delete"))) return;
      await session.agent.delete();
      await session.open();
    },
    async chooseFolder() {
      const folder = await window.showWorkspaceFolderPick();
      if (folder) await session.useFolder(folder);
    },
    async setKey() {
      if ((await askForKey(secrets)) && chat.isOpen) await session.start();
    },
    settings: async () =>
      void (await vscode.commands.executeCommand("workbench.action.openSettings", "victor.")),
    restart: () => session.start(),
    download: () => session.start(true),
    cancel: async () => session.end(),
    log: async () => session.log.show(),
  } satisfies Record<string, (side?: vscode.Uri) => Promise<void>>;
}
