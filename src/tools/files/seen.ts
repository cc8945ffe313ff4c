// What a model has seen of each file, so that it cannot replace content that has changed since.
import { VictorError } from "../../core/errors.js";
import type { RunContext } from "../../core/journal/context.js";
import type { Change, Content } from "./change.js";
import { fingerprintOf } from "./history.js";

/** How much of a file a call relies on: all of it, or only the numbers of its parts. */
export type Reliance = "whole" | "latest";

/** Fingerprints: of the version that was last seen in full, and of the one that was last seen at all. */
type Known = Record<Reliance, string> & { ranges: [first: number, last: number][] };

/** What the thread keeps of a file: what any of its agents saw, and what each of the latest did, by its path. */
interface Sights {
  anyone: Known;
  agents: [path: string, Known][];
}
const MAX_AGENTS = 8;

interface Sight {
  path: string;
  fingerprint: string;
  /** Absent if it was all of the file. */
  lines?: [first: number, last: number, total: number];
}

/** Stores that the model is being shown a file. With `lines` it gets only those. */
export async function noteSeen(ctx: RunContext, path: string, content: Content, lines?: Sight["lines"]) {
  await note(ctx, { path, fingerprint: await fingerprintOf(content), lines });
}

/** Throws if one of these files is no longer as the model saw it. A file that it never saw passes. */
export async function checkFresh(ctx: RunContext, changes: readonly Change[], reliance: Reliance) {
  for (const { path, before } of changes) {
    const seen = (await knownOf(ctx, path))?.[reliance];
    if (before === undefined || seen === undefined || seen === (await fingerprintOf(before))) continue;
    const advice = `Nothing was written. Read ${reliance === "whole" ? "all of it" : "it"} again first.`;
    throw new VictorError("file_changed", `"${path}" has changed since you read it. ${advice}`);
  }
}

/** A model knows the result of its own change only if it wrote all of the file, or knew what was there. */
export async function noteChanged(ctx: RunContext, changes: readonly Change[], isWhole: boolean) {
  for (const { path, before, after } of changes) {
    const [known, old, fingerprint] = [
      await knownOf(ctx, path),
      await fingerprintOf(before),
      await fingerprintOf(after),
    ];
    if (isWhole || before === undefined || known?.whole === old) await note(ctx, { path, fingerprint });
    else if (known?.latest === old) await note(ctx, { path, fingerprint, lines: NO_LINES });
  }
}

/** For a tool that shows parts of a file which are not a range of its lines. */
export const NO_LINES: Sight["lines"] = [0, 0, 1];

const keyOf = (path: string) => `victor.seen:${path}`;

/** What the calling agent saw counts. If it saw nothing of a file, another in the thread may have told it. */
async function knownOf(ctx: RunContext, path: string): Promise<Known | undefined> {
  const sights = await ctx.state("conversation").get<Sights>(keyOf(path));
  return new Map(sights?.agents).get(ctx.path) ?? sights?.anyone;
}

async function note(ctx: RunContext, sight: Sight): Promise<void> {
  const agent = ctx.path;
  await ctx.state("conversation").update<Sights>(keyOf(sight.path), (sights) => {
    const agents = new Map(sights?.agents);
    agents.set(agent, learnt(agents.get(agent), sight));
    // The thread's own agent, whose path is empty, outlasts its subagents.
    const latest = [...agents].filter(([path], place) => !path || place >= agents.size - MAX_AGENTS);
    return { anyone: learnt(sights?.anyone, sight), agents: latest };
  });
}

function learnt(known: Known | undefined, { fingerprint, lines = [0, 0, 0] }: Sight): Known {
  const [first, last, total] = lines;
  const ranges: Known["ranges"] = [...(known?.latest === fingerprint ? known.ranges : []), [first, last]];
  const reached = ranges
    .sort(([a], [b]) => a - b)
    .reduce((end, [from, to]) => (from <= end + 1 ? Math.max(end, to) : end), 0);
  return !known || known.whole === fingerprint || reached >= total
    ? { whole: fingerprint, latest: fingerprint, ranges: [] }
    : { whole: known.whole, latest: fingerprint, ranges };
}
