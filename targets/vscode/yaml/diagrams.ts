import { basename } from "node:path";
import escapeRegExp from "escape-string-regexp";
import * as vscode from "vscode";
import { loadPage } from "../editor/webview.js";
import type { Outline } from "./outlines.js";

/** A panel beside each file whose diagram was asked for. `review` draws it. */
export class Diagrams {
  readonly #panels = new Map<string, { panel: vscode.WebviewPanel; outlines?: Outline[] }>();

  constructor(
    private readonly extension: vscode.Uri,
    private readonly review: (document: vscode.TextDocument) => void,
  ) {}

  open({ uri, fileName }: vscode.TextDocument): void {
    const known = this.#panels.get(`${uri}`);
    known?.panel.reveal(undefined, true);
    if (known) return;
    const { viewColumn } = vscode.window.activeTextEditor ?? {};
    const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const panel = vscode.window.createWebviewPanel(
      "victor.diagram",
      `Diagram of ${basename(fileName)}`,
      place,
    );
    this.#panels.set(`${uri}`, { panel });
    panel.onDidDispose(() => this.#panels.delete(`${uri}`));
    // The page sends the node that was clicked, or nothing once it has loaded.
    panel.webview.onDidReceiveMessage(async ({ index = 0, name }: { index?: number; name?: string }) => {
      const document = await vscode.workspace.openTextDocument(uri);
      if (name === undefined) return this.review(document);
      const title = this.#panels.get(`${uri}`)?.outlines?.[index]?.title ?? "";
      const offset = offsetOf(document.getText(), title, name);
      if (offset === undefined) return;
      const position = document.positionAt(offset);
      await vscode.window.showTextDocument(document, {
        viewColumn,
        selection: new vscode.Range(position, position),
      });
    });
    loadPage(panel.webview, this.extension, "diagram");
  }

  draw({ uri }: vscode.TextDocument, outlines: Outline[] | undefined, problem: string | undefined): void {
    const shown = this.#panels.get(`${uri}`);
    if (!shown) return;
    shown.outlines = outlines ?? shown.outlines;
    void shown.panel.webview.postMessage({ outlines: shown.outlines, problem });
  }
}

/** Where the node with this id is written. Each workflow of a file may have one of that id. */
function offsetOf(text: string, workflow: string, id: string): number | undefined {
  const node = new RegExp(`\\bid["']?: *["']?${escapeRegExp(id)}(?![\\w-])`, "g");
  node.lastIndex = Math.max(text.search(new RegExp(`^[ "']*${escapeRegExp(workflow)}["']?:`, "m")), 0);
  return node.exec(text)?.index;
}
