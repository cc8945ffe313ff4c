// What is used of the Language Server Protocol. Lines count from 0, and columns in UTF-16 units.

export interface Position {
  line: number;
  character: number;
}

export interface Range {
  start: Position;
  end: Position;
}

export interface Location {
  uri: string;
  range: Range;
}

export interface TextEdit {
  range: Range;
  newText: string;
}

export interface WorkspaceEdit {
  changes?: Record<string, TextEdit[]>;
  documentChanges?: { textDocument: { uri: string }; edits: TextEdit[] }[];
}

export interface Diagnostic {
  range: Range;
  message: string;
  /** 1 is an error, 2 a warning, and the rest are hints. */
  severity?: number;
}

export interface CodeAction {
  title: string;
  kind?: string;
  disabled?: { reason: string };
  edit?: WorkspaceEdit;
  command?: { command: string; arguments?: unknown[] };
}

export const CAPABILITIES = {
  workspace: { applyEdit: true, configuration: true, workspaceEdit: { documentChanges: true } },
  textDocument: {
    hover: { contentFormat: ["plaintext", "markdown"] },
    publishDiagnostics: {},
    codeAction: {
      disabledSupport: true,
      codeActionLiteralSupport: { codeActionKind: { valueSet: ["refactor", "source.organizeImports"] } },
    },
  },
};
