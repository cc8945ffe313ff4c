// What the user is looking at: a file, its selection and its problems.
import * as vscode from "vscode";
import { cut } from "../../../src/tools/excerpt.js";
import { counted } from "../../../src/tools/kit.js";
import type { AgentCalls, Clipping } from "../protocol.js";

const MAX_SELECTED_CHARS = 20_000;
const MAX_PROBLEMS = 20;
const MAX_PROBLEM_CHARS = 500;

export function watchClippings(listener: () => void): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(listener),
    vscode.window.onDidChangeTextEditorSelection(listener),
    vscode.languages.onDidChangeDiagnostics(listener),
  );
}

/** Nothing is taken from a file that the agent's tools may not read. */
export async function clippingsOf(agent: Pick<AgentCalls, "shownPath">): Promise<Clipping[]> {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") return [];
  const path = await agent.shownPath(editor.document.uri.fsPath);
  if (!path) return [];
  const selections = editor.selections.filter(({ isEmpty }) => !isEmpty);
  const place: Clipping = selections.length
    ? selectionOf(editor.document, selections, path)
    : {
        kind: "file",
        name: path,
        text: `The user has ${path} open in the editor. Read it if you need it.`,
        brief: `In ${path}`,
      };
  return [place, ...problemsOf(editor.document, path)];
}

function linesOf({ start, end }: vscode.Range): string {
  const last = end.character ? end.line : end.line - 1;
  return last > start.line ? `lines ${start.line + 1}-${last + 1}` : `line ${start.line + 1}`;
}

function selectionOf(document: vscode.TextDocument, ranges: vscode.Range[], path: string): Clipping {
  const sorted = ranges.toSorted((a, b) => a.start.compareTo(b.start));
  const texts = sorted.map((range) => document.getText(range));
  const labelled = sorted.map(
    (range, at) => `The user has selected this in ${path}, ${linesOf(range)}:\n${texts[at]}`,
  );
  const [text, brief] = [labelled.join("\n\n"), `Selected in ${path}: ${texts.join("\n")}`];
  const place = sorted.length > 1 ? `${sorted.length} selections` : linesOf(sorted[0] as vscode.Range);
  const name = `${path}, ${place}${text.length > MAX_SELECTED_CHARS ? " (cut short)" : ""}`;
  return {
    kind: "selection",
    name,
    text: fitted(text, MAX_SELECTED_CHARS),
    brief: fitted(brief, MAX_SELECTED_CHARS),
  };
}

const fitted = (text: string, most: number) =>
  text.length > most ? `${cut(text, 0, most)} [The rest is left out.]` : text;

function problemsOf({ uri }: vscode.TextDocument, path: string): Clipping[] {
  const problems = vscode.languages
    .getDiagnostics(uri)
    .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
    .sort((a, b) => a.severity - b.severity || a.range.start.compareTo(b.range.start));
  const lines = problems.slice(0, MAX_PROBLEMS).map(({ range, severity, message }) => {
    const kind = severity === vscode.DiagnosticSeverity.Error ? "error" : "warning";
    return `${path}:${range.start.line + 1}: ${kind}: ${fitted(message, MAX_PROBLEM_CHARS)}`;
  });
  if (problems.length > lines.length) lines.push(`And ${problems.length - lines.length} more.`);
  const text = `The editor reports:\n${lines.join("\n")}`;
  return problems.length
    ? [
        {
          kind: "problems",
          name: `${path}, ${counted(problems.length, "problem")}`,
          text,
          brief: lines.join("\n"),
        },
      ]
    : [];
}
