// Finds, in a thread's entries, the turn that an undo is about.

import { callsOf, type ReplyPart } from "../../core/ports/message.js";
import type { Entry } from "../../core/ports/store.js";
import { callerOf, type FilesEntry, type Reversal } from "./history.js";

const words = (text: string) => text.trim().split(/\s+/);

/** Our tools that can change files and store nothing to undo that with. */
export const UNRECORDED = /* @__PURE__ */ words(
  "shell start_command run_tests dependencies docker git_change change_database draw_chart export_csv",
);
/** Our tools that change no file of the user's, or store each change. */
export const RECORDED = /* @__PURE__ */ words(`
  read_file list_files search write_file edit_file edit_files apply_patch replace_in_files move_file delete_file
  undo_changes diff_files scaffold read_notebook edit_notebook repo_map find_symbol analyze_code search_by_meaning
  inspect_code refactor verify_claims scan_security inspect_pipeline git_view git_push list_conflicts
  resolve_conflict run_code query_database web_fetch http_request web_search browse jira_search jira_change
  slack_search slack_send teams_send notes tasks audit_log reply_cache run_workflow use_skill ingest_documents
  find_lines show_lines find_name command_output search_documents load_table query_tables classify run_suite validate_config check_infrastructure`);

/** A call that may have changed files in a way that cannot be undone. */
export interface Command {
  name: string;
  /** Whether it is known to run programs or to change files, and does not merely come from elsewhere. */
  isKnown: boolean;
  /** Where in the thread it started. */
  position: number;
  /** The files that it changed, less those that git ignores. Absent if that is not known. */
  touched?: string[];
}

export interface ChangedTurn {
  /** What is left to undo, by the position of its entry. */
  changes: Map<number, Reversal[]>;
  commands: Command[];
  /** The commands that the user has to hear of before an undo goes on. */
  untold: Command[];
  /** Whether one of our commands ran with no record of which files it changed. */
  hasUnwatched: boolean;
}

/** The latest turn that has changes left, or commands that no undo has spoken of. */
export function latestChangedTurn(entries: readonly Entry[]): ChangedTurn | undefined {
  const settled = settledPositions(entries);
  for (const { changes, commands } of turnsIn(entries).reverse()) {
    const hadChanges = changes.size > 0;
    for (const position of changes.keys()) if (settled.has(position)) changes.delete(position);
    // Passing over a turn takes back an earlier one, so then any doubt counts.
    const matters = ({ isKnown, touched }: Command) =>
      !hadChanges || (touched ? touched.length > 0 : isKnown);
    const untold = commands.filter((command) => !settled.has(command.position) && matters(command));
    const hasUnwatched = commands.some(({ name, touched }) => !touched && UNRECORDED.includes(name));
    if (changes.size || untold.length) return { changes, commands, untold, hasUnwatched };
  }
  return undefined;
}

/** What was undone or told. A tool's word for it counts with its result, since a crash makes a model try again. */
function settledPositions(entries: readonly Entry[]): Set<number> {
  const settled = new Set<number>();
  const waiting = new Map<string, number[]>();
  for (const { type, scope, data } of entries) {
    if (type === "run.start" && !scope) waiting.clear();
    if (type === "tool.result") {
      for (const position of waiting.get(scope) ?? []) settled.add(position);
      waiting.delete(scope);
    }
    const positions = type === "files" && ((data as FilesEntry).undone ?? (data as FilesEntry).told);
    if (positions && scope) waiting.set(callerOf(scope), positions);
    else for (const position of positions || []) settled.add(position);
  }
  return settled;
}

function turnsIn(entries: readonly Entry[]): Pick<ChangedTurn, "changes" | "commands">[] {
  const newTurn = () => ({ changes: new Map<number, Reversal[]>(), commands: [] as Command[] });
  let turn = newTurn();
  const turns = [turn];
  // By the scope of each agent: its latest reply, and the command that it is in.
  const replies = new Map<string, readonly ReplyPart[]>();
  const running = new Map<string, Command | undefined>();

  for (const [position, { type, scope, data }] of entries.entries()) {
    if (type === "run.start" && !scope) {
      turn = newTurn();
      turns.push(turn);
    } else if (type === "run.start") {
      // The call is a subagent's or a workflow's, whose own calls follow.
      const outer = running.get(callerOf(callerOf(scope)));
      turn.commands = turn.commands.filter((command) => command !== outer);
    } else if (type === "agent.reply") replies.set(scope, (data as unknown as { parts: ReplyPart[] }).parts);
    else if (type === "tool.start") {
      const { call, effects } = data as { call: number; effects?: string[] };
      const { name = "" } = callsOf(replies.get(scope) ?? [])[call] ?? {};
      const isKnown = UNRECORDED.includes(name) || !!effects?.includes("exec");
      const isHarmless = RECORDED.includes(name) || (!!effects && !isKnown && !effects.includes("write"));
      const command = isHarmless ? undefined : { name, position, isKnown };
      running.set(scope, command);
      if (command) turn.commands.push(command);
    } else if (type === "files") {
      const { changed, touched } = data as FilesEntry;
      const command = running.get(callerOf(scope));
      if (changed) turn.changes.set(position, changed);
      if (touched && command) command.touched = touched;
    }
  }
  return turns;
}
