import { createRequire } from "node:module";
import process from "node:process";
import { invalidArgument, VictorError } from "../../../src/core/errors.js";
import type { Shell } from "../../../src/core/ports/shell.js";
import type { Database } from "../../../src/tools/index.js";

const MAX_ANSWER_CHARS = 50_000_000;
const QUOTED_OR_COMMENT = /'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)/g;
/** ATTACH, VACUUM and PRAGMA reach other files, or change this one even under `query_only`. */
const READS = /^\s*(?:SELECT|WITH|VALUES|EXPLAIN QUERY PLAN)\b/i;
const WRITES = /^\s*(?:INSERT|UPDATE|DELETE|REPLACE|WITH|CREATE|ALTER|DROP)\b/i;

/** The SQLite files of a workspace. Each query is a process on its shell, so a sandbox and a time limit bind it. */
export function sqliteFiles(ownShell: Shell): Database {
  return {
    isFiles: true,
    async query({ shell = ownShell, signal, timeoutMs, ...query }) {
      if (query.sql) checkStatement(query.sql, query.write);
      const program = [process.execPath, createRequire(import.meta.url).resolve("#sqlite-query")];
      const ran = await shell.run(program, {
        // In an editor, this program is the editor itself, which would otherwise open a window.
        env: { ELECTRON_RUN_AS_NODE: "1" },
        stdin: JSON.stringify(query),
        signal,
        timeoutMs,
        maxOutputChars: MAX_ANSWER_CHARS,
      });
      if (ran.timedOut)
        throw new VictorError("timeout", `The query was stopped after ${timeoutMs / 1000} s.`);
      if (ran.exitCode) throw new VictorError("query_failed", ran.stderr.trim().slice(0, 1000));
      return JSON.parse(ran.stdout);
    },
  };
}

function checkStatement(sql: string, write: boolean): void {
  const bare = sql.replace(QUOTED_OR_COMMENT, " ");
  if (!(write ? WRITES : READS).test(bare))
    throw invalidArgument(
      write
        ? "Only INSERT, UPDATE, DELETE, CREATE, ALTER and DROP may run."
        : "This tool is read-only. Use SELECT.",
    );
  // SQLite would run the first and pass over the rest.
  const outsideTrigger = /^\s*CREATE\s+(?:TEMP\w*\s+)?TRIGGER\b/i.test(bare)
    ? bare.replace(/^[\s\S]*?;\s*END\b/i, "")
    : bare;
  if (/;\s*[^\s;]/.test(outsideTrigger))
    throw invalidArgument("Send one statement at a time. Nothing was run.");
}
