import { readFileSync } from "node:fs";
import * as vscode from "vscode";

/** Fills a webview with one of our pages. Whatever a model or a file says, it loads nothing from elsewhere. */
export function loadPage(webview: vscode.Webview, extension: vscode.Uri, name: "chat" | "diagram"): void {
  const folder = vscode.Uri.joinPath(extension, "page");
  const own = webview.cspSource;
  const policy = `default-src 'none'; script-src ${own}; style-src ${own}; img-src data:; form-action 'none'`;
  const at = (ending: string) => webview.asWebviewUri(vscode.Uri.joinPath(folder, name + ending));
  const head = `<meta http-equiv="Content-Security-Policy" content="${policy}">
    <link rel="stylesheet" href="${at(".css")}"><script type="module" src="${at(".js")}"></script></head>`;
  webview.options = { enableScripts: true, localResourceRoots: [folder] };
  webview.html = readFileSync(vscode.Uri.joinPath(folder, `${name}.html`).fsPath, "utf8").replace(
    "</head>",
    () => head,
  );
}
