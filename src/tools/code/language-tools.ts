import * as v from "valibot";
import type { Diagnostic, Location, Position, TextEdit, WorkspaceEdit } from "../../adapters/lsp/protocol.js";
import { type LanguageServer, Session } from "../../adapters/lsp/session.js";
import type { Tool } from "../../core/agent/tool.js";
import { invalidArgument, VictorError } from "../../core/errors.js";
import { getOrCreate } from "../../core/get-or-create.js";
import { getOwn } from "../../core/json.js";
import type { Shell } from "../../core/ports/shell.js";
import { shorten } from "../excerpt.js";
import { changingTool } from "../files/changing-tool.js";
import { find } from "../files/find.js";
import { withLineEnding, withReplacements } from "../files/line-endings.js";
import { linesOf, readText, textAt } from "../files/text-file.js";
import { type Bench, fitted, maybeText, whole, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { isSealed, runningPrograms } from "../outward.js";
import { typed } from "../run/command.js";

export interface LanguageOptions extends WorkspaceOptions {
  /** Adds the tools `inspect_code` and `refactor`, if the shell runs real programs. */
  languageServers: readonly LanguageServer[];
}

/** Each kind of code action, and the title to prefer among several. */
const ACTIONS = {
  extract_function: ["refactor.extract.function", /module|global/i],
  extract_variable: ["refactor.extract.constant", /enclosing/i],
  inline: ["refactor.inline", /./],
  organize_imports: ["source.organizeImports", /./],
} as const;

/** `inspect_code` and `refactor`. They need a shell that runs real programs. */
export function languageTools(options: LanguageOptions): Tool[] {
  function serverFor(path: string) {
    const extension = path.split(".").at(-1)?.toLowerCase() ?? "";
    const server = options.languageServers.find(({ languages }) => getOwn(languages, extension));
    if (server) return { server, language: server.languages[extension] as string };
    throw invalidArgument(`No language server is set up for .${extension} files.`);
  }

  /** A server can run the project's own code, so whoever approves is shown which one would start. */
  const starting = (input: { path: string }) =>
    `${typed(serverFor(input.path).server.command)}\n${JSON.stringify(input)}`;

  async function withSession<T>(
    path: string,
    bench: Bench,
    work: (session: Session, lines: string[]) => Promise<T>,
  ) {
    const file = await find(bench.files, path);
    const text = await readText(bench.files, file, bench.encodingNotes);
    const { server, language } = serverFor(file.path);
    const session = new Session(bench.shell as Shell, server, {
      signal: bench.ctx.signal,
      timeoutMs: bench.timeoutMs,
    });
    try {
      await session.open(file.path, language, text);
      return await work(session, linesOf(text));
    } finally {
      await session.close();
    }
  }

  const inspect = workspaceTool(options, {
    name: "inspect_code",
    description: "Ask the compiler for a file's errors, or for a symbol's definition, references or type.",
    input: v.object({
      ask: v.picklist(["errors", "definition", "references", "type"]),
      path: v.string(),
      symbol: maybeText(),
      line: v.optional(whole()),
    }),
    effects: ["read", "exec"],
    async execute({ ask, path, symbol, line }, bench) {
      const found = await withSession(path, bench, async (session, lines) => {
        if (ask === "errors")
          return (await session.diagnostics()).flatMap((problem) => described(path, problem));
        const position = positionOf(lines, symbol, line);
        if (ask === "type")
          return textsOf((await session.ask<{ contents: unknown }>("hover", { position }))?.contents);
        const places = await session.ask<Location | Location[]>(ask, {
          position,
          context: { includeDeclaration: true },
        });
        return quoted([places ?? []].flat(), session, bench);
      });
      return fitted(found.join("\n").trim() || "None.", bench, "Use search with a path.");
    },
  });

  const refactor = changingTool(options, {
    name: "refactor",
    description:
      "Rename or inline a symbol everywhere, extract the exact code in symbol, or organize imports.",
    input: v.object({
      action: v.picklist(["rename", "inline", "extract_function", "extract_variable", "organize_imports"]),
      path: v.string(),
      symbol: maybeText(),
      line: v.optional(whole()),
      new_name: maybeText(),
    }),
    effects: ["write", "exec"],
    instead: (input, { shell }) => (isSealed(shell) ? undefined : starting(input)),
    plan: ({ action, path, symbol, line, new_name }, draft, bench) =>
      withSession(path, bench, async (session, lines) => {
        let edits: WorkspaceEdit[];
        if (action === "rename") {
          if (!/^[\p{ID_Start}_$#][\p{ID_Continue}$]*$/u.test(new_name ?? ""))
            throw invalidArgument("new_name must be an identifier.");
          edits = [
            (await session.ask("rename", { position: positionOf(lines, symbol, line), newName: new_name })) ??
              {},
          ];
        } else {
          const start =
            action === "organize_imports" ? { line: 0, character: 0 } : positionOf(lines, symbol, line);
          const [kind, prefer] = ACTIONS[action];
          edits = await session.editsOf(
            kind,
            { start, end: action.startsWith("extract") ? after(start, symbol) : start },
            prefer,
          );
        }
        for (const { changes = {}, documentChanges } of edits) {
          const byFile = documentChanges?.map(
            ({ textDocument, edits }) => [textDocument.uri, edits] as const,
          );
          for (const [uri, own] of byFile ?? Object.entries(changes))
            await draft.edit(session.pathOf(uri), (text) => edited(text, own));
        }
      }),
  });
  return [{ ...inspect, preview: starting }, refactor].map((tool) => runningPrograms(options, tool));
}

/** Where `symbol` first stands as whole words, from `line` on. A model cannot count columns. */
function positionOf(lines: readonly string[], symbol = "", line = 1): Position {
  const wanted = withLineEnding(symbol, "\n").trim();
  if (!wanted) throw invalidArgument("This needs a symbol.");
  const first = Math.max(line - 1, 0);
  const text = lines.slice(first).join("\n");
  const joins = (at: number) => /^[\w$]{2}$/.test(text.slice(Math.max(at - 1, 0), at + 1));
  let at = text.indexOf(wanted);
  while (at >= 0 && (joins(at) || joins(at + wanted.length) || isInComment(text, at)))
    at = text.indexOf(wanted, at + 1);
  if (at < 0)
    throw new VictorError(
      "symbol_not_found",
      `"${shorten(wanted, 80)}" is not in the file from line ${first + 1} on.`,
    );
  const before = text.slice(0, at).split("\n");
  return { line: first + before.length - 1, character: before.at(-1)?.length ?? 0 };
}

function isInComment(text: string, at: number): boolean {
  return /^\s*(?:\/\/|\/?\*|# )/.test(text.slice(text.lastIndexOf("\n", at) + 1, at));
}

function after({ line, character }: Position, text = ""): Position {
  const lines = linesOf(text.trim());
  return {
    line: line + lines.length - 1,
    character: (lines.length > 1 ? 0 : character) + (lines.at(-1)?.length ?? 0),
  };
}

function edited(text: string, edits: readonly TextEdit[]): string {
  const starts = [0, ...Array.from(text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
  const offset = ({ line, character }: Position) => (starts[line] ?? text.length) + character;
  const replacements = edits.map(({ range, newText }) => ({
    start: offset(range.start),
    end: offset(range.end),
    text: newText,
  }));
  return withReplacements(
    text,
    replacements.toSorted((a, b) => a.start - b.start),
  );
}

function described(path: string, { range, message, severity = 1 }: Diagnostic): string[] {
  return severity > 2
    ? []
    : [`${path}:${range.start.line + 1}: ${severity === 1 ? "error" : "warning"}: ${message}`];
}

function textsOf(contents: unknown): string[] {
  return [contents ?? []].flat().map((part) => (part as { value?: string }).value ?? String(part));
}

async function quoted(places: readonly Location[], session: Session, { files }: Bench): Promise<string[]> {
  const read = new Map<string, Promise<string[]>>();
  const linesAt = (path: string) =>
    textAt(files, path).then(
      (text) => linesOf(text ?? ""),
      () => [],
    );
  return Promise.all(
    places.map(async ({ uri, range: { start } }) => {
      const path = session.pathOf(uri);
      const line = (await getOrCreate(read, path, () => linesAt(path)))[start.line] ?? "";
      return `${path}:${start.line + 1}: ${shorten(line.trim(), 200)}`;
    }),
  );
}
