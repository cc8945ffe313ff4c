// The editor's side of the files that have unsaved changes.
import * as vscode from "vscode";
import type { UnsavedCalls } from "../protocol.js";

const unsavedDocuments = () =>
  vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === "file");

const unsavedAt = (file: string) => unsavedDocuments().find(({ uri }) => uri.fsPath === file);

/** Calls `listener` whenever another set of files is unsaved. */
export function watchUnsaved(listener: (files: string[]) => void): vscode.Disposable {
  let known: string | undefined;
  function look(): void {
    const files = unsavedDocuments().map(({ uri }) => uri.fsPath);
    if (known !== files.join("\0")) listener(files);
    known = files.join("\0");
  }
  look();
  const { onDidChangeTextDocument, onDidSaveTextDocument, onDidCloseTextDocument, onDidOpenTextDocument } =
    vscode.workspace;
  return vscode.Disposable.from(
    ...[onDidChangeTextDocument, onDidSaveTextDocument, onDidCloseTextDocument, onDidOpenTextDocument].map(
      (event) => event(look),
    ),
  );
}

export const unsavedCalls: UnsavedCalls = {
  async readUnsaved(file) {
    const document = unsavedAt(file);
    if (!document) return undefined;
    const [text, { version, encoding }] = [document.getText(), document];
    return { text, version, bytes: await vscode.workspace.encode(text, { encoding }) };
  },

  async writeUnsaved(file, text, version) {
    const document = unsavedAt(file);
    if (document?.version !== version) return false;
    const edit = new vscode.WorkspaceEdit();
    // The editor reduces this to the parts that differ, so the cursor and the folds stay.
    edit.replace(document.uri, new vscode.Range(0, 0, document.lineCount, 0), text);
    return vscode.workspace.applyEdit(edit);
  },

  async save(file) {
    const document = unsavedAt(file);
    // A formatter's changes would keep the agent's from being undone. Only the active file can be saved without.
    if (document && document === vscode.window.activeTextEditor?.document)
      await vscode.commands.executeCommand("workbench.action.files.saveWithoutFormatting");
    return !document?.isDirty || document.save();
  },
};
