import { sleep } from "../../core/async.js";
import { VictorError } from "../../core/errors.js";
import type { Shell } from "../../core/ports/shell.js";
import { stopwatch } from "../../core/time.js";
import { Connection } from "./connection.js";
import {
  CAPABILITIES,
  type CodeAction,
  type Diagnostic,
  type Range,
  type WorkspaceEdit,
} from "./protocol.js";

/** A server sends a file's diagnostics in several rounds, and does not say which is the last. */
const QUIET_MS = 1500;

/**
 * Says how to start a language server, and for which files. The tools `inspect_code` and `refactor` use it.
 */
export interface LanguageServer {
  /** A program that speaks the protocol on its standard streams, with its arguments. */
  command: readonly string[];
  /** The protocol's language id for each file extension that it serves, as in `{ py: "python" }`. */
  languages: Readonly<Record<string, string>>;
  /** Settings of the server's own, which it is sent when it starts. */
  initializationOptions?: object;
}

/** A server that was started for one file and one question, so that it never has a stale view of the workspace. */
export class Session {
  readonly #connection: Connection;
  readonly #root: string;
  readonly #applied: WorkspaceEdit[] = [];
  readonly #diagnostics: { found?: Diagnostic[]; age(): number } = { age: () => 0 };
  #uri = "";

  constructor(
    shell: Shell,
    private readonly server: LanguageServer,
    private readonly limits: { signal: AbortSignal; timeoutMs: number },
  ) {
    this.#root = `${shell.root?.replaceAll("\\", "/").replace(/^(?!\/)/, "/")}/`;
    this.#connection = new Connection(shell, server.command, limits, (method, params) =>
      this.#hear(method, params),
    );
  }

  async open(path: string, languageId: string, text: string): Promise<void> {
    const rootUri = this.#uriOf("").slice(0, -1);
    await this.#connection.request("initialize", {
      processId: null,
      rootUri,
      workspaceFolders: [{ uri: rootUri, name: "workspace" }],
      capabilities: CAPABILITIES,
      initializationOptions: this.server.initializationOptions,
    });
    this.#connection.notify("initialized", {});
    this.#uri = this.#uriOf(path);
    this.#connection.notify("textDocument/didOpen", {
      textDocument: { uri: this.#uri, languageId, version: 1, text },
    });
  }

  /** Asks about the open file. */
  ask<T>(method: string, params: object): Promise<T | null> {
    return this.#connection.request(`textDocument/${method}`, {
      textDocument: { uri: this.#uri },
      ...params,
    });
  }

  async diagnostics(): Promise<Diagnostic[]> {
    const heard = this.#diagnostics;
    while (!heard.found || heard.age() < QUIET_MS)
      await this.#connection.whileAlive(sleep(100, this.limits.signal));
    return heard.found;
  }

  /** The edits of the action of this kind that `prefer` finds, or else of the first. Nothing is written. */
  async editsOf(kind: string, range: Range, prefer: RegExp): Promise<WorkspaceEdit[]> {
    const offered =
      (await this.ask<CodeAction[]>("codeAction", {
        range,
        context: { diagnostics: [], only: [kind], triggerKind: 1 },
      })) ?? [];
    const fitting = offered.filter((action) => action.kind?.startsWith(kind));
    const usable = fitting.filter(({ disabled }) => !disabled);
    const action = usable.findLast(({ title }) => prefer.test(title)) ?? usable[0];
    if (!action) {
      const reason = fitting[0]?.disabled?.reason ?? "";
      throw new VictorError(
        "language_server_failed",
        `The language server offers no ${kind} there. ${reason}`.trim(),
      );
    }
    if (action.edit) return [action.edit];
    await this.#connection.request("workspace/executeCommand", action.command ?? {});
    return this.#applied;
  }

  /** The path in the workspace, or else the absolute one. */
  pathOf(uri: string): string {
    const path = decodeURIComponent(new URL(uri).pathname);
    return path.startsWith(this.#root) ? path.slice(this.#root.length) : path;
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  #uriOf(path: string): string {
    return `file://${(this.#root + path).split("/").map(encodeURIComponent).join("/")}`;
  }

  #hear(
    method: string,
    params: { uri: string; diagnostics: Diagnostic[]; edit: WorkspaceEdit; items: unknown[] },
  ) {
    if (
      method === "textDocument/publishDiagnostics" &&
      this.#uri &&
      this.pathOf(params.uri) === this.pathOf(this.#uri)
    )
      Object.assign(this.#diagnostics, { found: params.diagnostics, age: stopwatch() });
    if (method === "workspace/applyEdit") return { applied: this.#applied.push(params.edit) > 0 };
    return method === "workspace/configuration" ? params.items.map(() => null) : null;
  }
}
