// Problems, completion and a diagram for workflow and team files. None of it runs a project's code.
import * as vscode from "vscode";
import teamSchema from "../../../docs/team.schema.json" with { type: "json" };
import workflowSchema from "../../../docs/workflow.schema.json" with { type: "json" };
import { readBeside } from "../../node/cli/text-file.js";
import { check } from "./check.js";
import { completionsAt, type Schema } from "./completion.js";
import { Diagrams } from "./diagrams.js";
import { kindOf } from "./kind.js";

const SCHEMAS = { workflow: workflowSchema, team: teamSchema } as unknown as Record<string, Schema>;
const YAML = [
  { language: "yaml", scheme: "file" },
  { language: "yaml", scheme: "untitled" },
];
const TYPING_MS = 300;

const kindIn = (document: vscode.TextDocument) =>
  vscode.languages.match(YAML, document) ? kindOf(document.fileName, document.getText()) : undefined;

export function supportYaml(context: vscode.ExtensionContext): vscode.Disposable {
  const { commands, languages, window, workspace } = vscode;
  const problems = languages.createDiagnosticCollection("victor");
  const diagrams = new Diagrams(context.extensionUri, review);
  const timers = new Map<vscode.TextDocument, NodeJS.Timeout>();

  function review(document: vscode.TextDocument): void {
    const kind = document.isClosed ? undefined : kindIn(document);
    if (document === window.activeTextEditor?.document)
      void commands.executeCommand("setContext", "victor.hasDiagram", !!kind);
    if (!kind) {
      problems.delete(document.uri);
      return;
    }
    const { findings, outlines } = check(kind, document.getText(), (path) =>
      readBeside(document.fileName, path),
    );
    const diagnostics = findings.map(({ line, column, message, isWarning }) => {
      const start = document.validatePosition(new vscode.Position(line, column));
      const range = new vscode.Range(start, document.lineAt(start).range.end);
      const severity = vscode.DiagnosticSeverity[isWarning ? "Warning" : "Error"];
      return Object.assign(new vscode.Diagnostic(range, message, severity), { source: "victor" });
    });
    problems.set(document.uri, diagnostics);
    const [first] = findings.toSorted((a, b) => Number(a.isWarning) - Number(b.isWarning));
    diagrams.draw(
      document,
      outlines,
      outlines ? undefined : `Line ${(first?.line ?? 0) + 1}: ${first?.message}`,
    );
  }

  function reviewSoon(document: vscode.TextDocument): void {
    if (!languages.match(YAML, document)) return;
    clearTimeout(timers.get(document));
    timers.set(
      document,
      setTimeout(() => timers.delete(document) && review(document), TYPING_MS),
    );
  }

  function provideCompletionItems(document: vscode.TextDocument, position: vscode.Position) {
    const schema = SCHEMAS[kindIn(document) ?? ""];
    const hasColon = /^\w*:/.test(document.lineAt(position).text.slice(position.character));
    return (schema ? completionsAt(schema, document.getText(), document.offsetAt(position)) : []).map(
      ({ label, isKey }) => ({
        label,
        kind: vscode.CompletionItemKind[isKey ? "Property" : "Value"],
        insertText: isKey && !hasColon ? `${label}: ` : label,
      }),
    );
  }

  const reviewAll = () => workspace.textDocuments.forEach(reviewSoon);
  reviewAll();
  return vscode.Disposable.from(
    problems,
    workspace.onDidOpenTextDocument(reviewSoon),
    workspace.onDidCloseTextDocument(review),
    workspace.onDidChangeTextDocument(({ document }) => reviewSoon(document)),
    // Another file may name the saved one in a $ref.
    workspace.onDidSaveTextDocument((document) => languages.match(YAML, document) && reviewAll()),
    window.onDidChangeActiveTextEditor((editor) => editor && review(editor.document)),
    languages.registerCompletionItemProvider(YAML, { provideCompletionItems }),
    commands.registerCommand("victor.diagram", async (uri?: vscode.Uri) => {
      const document = uri ? await workspace.openTextDocument(uri) : window.activeTextEditor?.document;
      if (document && kindIn(document)) diagrams.open(document);
      else void window.showInformationMessage("Open a workflow or a team file first.");
    }),
  );
}
