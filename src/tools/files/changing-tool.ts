import type { Effect, Tool } from "../../core/agent/tool.js";
import { keyedQueue } from "../../core/async.js";
import { digestOf } from "../../core/digest.js";
import { VictorError } from "../../core/errors.js";
import { getOrCreate } from "../../core/get-or-create.js";
import { journalOf } from "../../core/journal/access.js";
import type { Files } from "../../core/ports/files.js";
import { type Bench, type Definition, fitted, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { applyChanges, type Change, contentAt, diffOf } from "./change.js";
import { Draft } from "./draft.js";
import { type FilesEntry, fingerprintOf, reversalOf } from "./history.js";
import { checkFresh, noteChanged, type Reliance } from "./seen.js";

interface Changing<Input> extends Pick<Definition<Input>, "name" | "description" | "input"> {
  effects?: readonly Effect[];
  /** Set if the call does not name the text that it replaces, and so relies on what the model read earlier. */
  reliesOn?: Reliance;
  /** A preview in place of the diff, for when planning would do what needs the approval. */
  instead?(input: Input, bench: Bench): string | undefined;
  /** Plans the changes, and may return what to tell the model. It runs for the preview, and again for the call. */
  plan(input: Input, draft: Draft, bench: Bench): Promise<string | void>;
}

type Versions = NonNullable<FilesEntry["previewed"]>;

/** In one process, the calls on a workspace check and write one after another. */
const queues = /* @__PURE__ */ new WeakMap<Files, ReturnType<typeof keyedQueue>>();

/**
 * A tool that changes files. Its preview is their diff, it makes all of its changes or none, it refuses a file
 * that has changed since the preview, and the journal keeps what is needed to undo it.
 */
export function changingTool<Input>(
  options: WorkspaceOptions,
  { plan, reliesOn, instead, ...definition }: Changing<Input>,
): Tool {
  async function planned(input: Input, bench: Bench) {
    const draft = new Draft(bench.files, bench.encodingNotes);
    const summary = await plan(input, draft, bench);
    if (reliesOn) await checkFresh(bench.ctx, draft.changes, reliesOn);
    return { changes: draft.changes, summary };
  }

  async function make(changes: readonly Change[], { ctx, files }: Bench) {
    const journal = journalOf(ctx);
    const changed = await Promise.all(changes.map(reversalOf));
    const position = journal.write("files", { changed });
    await journal.commit();
    await getOrCreate(
      queues,
      options.files,
      keyedQueue,
    )("", async () => {
      await checkUnchanged(await versionsOf(changes), files).catch((error) => {
        journal.write("files", { undone: [position] });
        throw error;
      });
      await applyChanges(files, changes);
    });
    await noteChanged(ctx, changes, reliesOn === "whole");
  }

  return workspaceTool<Input>(options, {
    effects: ["write"],
    ...definition,
    async preview(input, bench) {
      const other = instead?.(input, bench);
      if (other) return other;
      const { changes } = await planned(input, bench);
      const diff = changes.map(diffOf).join("");
      journalOf(bench.ctx).write("files", {
        previewed: await versionsOf(changes),
        input: await digestOf(input),
        lines: await linesOf(diff),
      });
      return diff || "No file would change.";
    },
    async execute(input, bench) {
      const {
        previewed = [],
        input: shownFor,
        lines,
      } = (journalOf(bench.ctx)
        .entries()
        .findLast(({ type }) => type === "files")?.data ?? {}) as FilesEntry;
      const moved = await changedByOwnCalls(previewed, bench);
      const { changes, summary } = await planned(input, bench);
      if (moved && lines !== (await linesOf(changes.map(diffOf).join(""))))
        throw changedSince(moved, "the preview");
      const unshown = changes.find((change) => !previewed.some(([path]) => path === change.path));
      if (unshown && shownFor === (await digestOf(input))) throw changedSince(unshown.path, "the preview");
      if (changes.length) await make(changes, bench);
      return (
        summary ?? fitted(changes.map(describe).join("\n") || "No file changed.", bench, "All were made.")
      );
    },
  });
}

function versionsOf(changes: readonly Change[]): Promise<Versions> {
  return Promise.all(changes.map(async ({ path, before }) => [path, await fingerprintOf(before)]));
}

/** A digest of the lines that a diff removes and adds, wherever in their files they are. */
const linesOf = (diff: string) => digestOf(diff.split("\n").filter((line) => /^[+-]/.test(line)));

/**
 * A reply may have several edits of one file, which are all previewed before the first is made. This returns a file
 * that other calls of the turn have changed since, and throws if anything else has changed one.
 */
async function changedByOwnCalls(previewed: Versions, { ctx, files }: Bench): Promise<string | undefined> {
  let moved: string | undefined;
  for (const [path, shown] of previewed) {
    const now = await fingerprintOf(await contentAt(files, path));
    if (now === shown) continue;
    const reached = new Set([shown]);
    for (const { type, data } of journalOf(ctx).entries(""))
      for (const change of (type === "files" && (data as FilesEntry).changed) || [])
        if (change.path === path && reached.has(change.before)) reached.add(change.after);
    if (!reached.has(now)) throw changedSince(path, "the preview");
    moved = path;
  }
  return moved;
}

async function checkUnchanged(versions: Versions, files: Files): Promise<void> {
  for (const [path, fingerprint] of versions)
    if ((await fingerprintOf(await contentAt(files, path))) !== fingerprint)
      throw changedSince(path, "this call began");
}

function changedSince(path: string, since: string): VictorError {
  const advice = "Nothing was written. Read it again, and repeat the call if it still fits.";
  return new VictorError("file_changed", `"${path}" has changed since ${since}. ${advice}`);
}

function describe({ path, before, after }: Change): string {
  return `${before === undefined ? "Created" : after === undefined ? "Deleted" : "Edited"} ${path}.`;
}
