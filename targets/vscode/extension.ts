// The VS Code extension. `scripts/extension.mjs` bundles it, and packs it with the agent.
import * as vscode from "vscode";
import { ChatView } from "./editor/chat-view.js";
import { commandsOf } from "./editor/commands.js";
import { REVIEW_SCHEME } from "./editor/review.js";
import { supportYaml } from "./yaml/support.js";

export function activate(context: vscode.ExtensionContext): void {
  const { commands, window, workspace } = vscode;
  const chat = new ChatView(context);
  const { session, reviews } = chat;
  const restart = () => chat.isOpen && session.start();
  const markReview = () => commands.executeCommand("setContext", "victor.isReviewing", !!reviews.at());
  let folder = session.folder;

  context.subscriptions.push(
    window.registerWebviewViewProvider("victor.chat", chat, {
      webviewOptions: { retainContextWhenHidden: true },
    }),
    workspace.registerTextDocumentContentProvider(REVIEW_SCHEME, reviews),
    ...Object.entries(commandsOf(chat, context)).map(([name, run]) =>
      commands.registerCommand(`victor.${name}`, (side) => chat.reported(() => run(side)).catch(() => {})),
    ),
    window.tabGroups.onDidChangeTabs(markReview),
    window.tabGroups.onDidChangeTabGroups(markReview),
    workspace.onDidGrantWorkspaceTrust(restart),
    workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("victor") && restart()),
    workspace.onDidChangeWorkspaceFolders(() => {
      if (folder?.uri.fsPath !== session.folder?.uri.fsPath) restart();
      folder = session.folder;
    }),
    supportYaml(context),
    { dispose: () => session.end() },
    session.log,
  );
}
