// What a model has seen of each file, so that it cannot replace content that has changed since.
import { cached } from "../../core/cached.js";
import { VictorError } from "../../core/errors.js";
import { type RunContext, scopeOf } from "../../core/journal/context.js";
import type { Change, Content } from "./change.js";
import { callerOf, type FilesEntry, fingerprintOf, type Sight } from "./history.js";

/** How much of a file a call relies on: all of it, or only the numbers of its parts. */
export type Reliance = "whole" | "latest";

/** Fingerprints: of the version that was last seen in full, and of the one that was last seen at all. */
type Known = Record<Reliance, string> & { ranges: [first: number, last: number][] };

/** Stores that the model is being shown a file. With `lines` it gets only those. */
export async function noteSeen(ctx: RunContext, path: string, content: Content, lines?: Sight["lines"]) {
  scopeOf(ctx).write("files", { seen: [{ path, fingerprint: await fingerprintOf(content), lines }] });
}

/** Throws if one of these files is no longer as the model saw it. A file that it never saw passes. */
export async function checkFresh(ctx: RunContext, changes: readonly Change[], reliance: Reliance) {
  const knownOf = knowledgeOf(ctx);
  for (const { path, before } of changes) {
    const seen = knownOf(path)?.[reliance];
    if (before === undefined || seen === undefined || seen === (await fingerprintOf(before))) continue;
    const advice = `Nothing was written. Read ${reliance === "whole" ? "all of it" : "it"} again first.`;
    throw new VictorError("file_changed", `"${path}" has changed since you read it. ${advice}`);
  }
}

/** A model knows the result of its own change only if it wrote all of the file, or knew what was there. */
export async function noteChanged(ctx: RunContext, changes: readonly Change[], isWhole: boolean) {
  const knownOf = knowledgeOf(ctx);
  const seen: Sight[] = [];
  for (const { path, before, after } of changes) {
    const [known, old, fingerprint] = [
      knownOf(path),
      await fingerprintOf(before),
      await fingerprintOf(after),
    ];
    if (isWhole || before === undefined || known?.whole === old) seen.push({ path, fingerprint });
    else if (known?.latest === old) seen.push({ path, fingerprint, lines: NO_LINES });
  }
  if (seen.length) scopeOf(ctx).write("files", { seen });
}

/** For a tool that shows parts of a file which are not a range of its lines. */
export const NO_LINES: Sight["lines"] = [0, 0, 1];

/** What the calling agent saw counts. If it saw nothing of a file, another in the thread may have told it. */
function knowledgeOf(ctx: RunContext): (path: string) => Known | undefined {
  const scope = scopeOf(ctx);
  const [own, anyones] = [new Map<string, Known>(), new Map<string, Known>()];
  for (const entry of scope.run.journal.under("")) {
    if (entry.type !== "files") continue;
    for (const sight of (entry.data as FilesEntry).seen ?? []) {
      learn(anyones, sight);
      if (callerOf(entry.scope) === callerOf(scope.path)) learn(own, sight);
    }
  }
  return (path) => own.get(path) ?? anyones.get(path);
}

function learn(files: Map<string, Known>, { path, fingerprint, lines }: Sight): void {
  const known = cached(files, path, () => ({ whole: fingerprint, latest: fingerprint, ranges: [] }));
  if (known.latest !== fingerprint) Object.assign(known, { latest: fingerprint, ranges: [] });
  if (known.whole === fingerprint) return;
  const [first, last, total] = lines ?? [0, 0, 0];
  known.ranges.push([first, last]);
  const reached = known.ranges
    .sort(([a], [b]) => a - b)
    .reduce((end, [from, to]) => (from <= end + 1 ? Math.max(end, to) : end), 0);
  if (reached >= total) known.whole = fingerprint;
}
