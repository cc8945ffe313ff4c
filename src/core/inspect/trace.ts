// A thread as the inspector shows it: each run with its timeline and the graphs that it went through.
import { withoutInstruction } from "../agent/output.js";
import { type InputData, usageOf } from "../agent/session.js";
import type { Details, Mark } from "../agent/stored/details.js";
import { runsByTurn } from "../agent/stored/marks.js";
import { getOrCreate } from "../get-or-create.js";
import type { Definition } from "../graph/definition.js";
import type { StepData } from "../graph/steps.js";
import type { TrialData } from "../journal/trial.js";
import { type Ending, isRunMark, turnsOf } from "../journal/turns.js";
import { textOf } from "../ports/message.js";
import type { ModelReply, Usage } from "../ports/model.js";
import type { Entry, ThreadStatus } from "../ports/store.js";
import { type Drawing, drawingOf, type PlacedStep } from "./drawing.js";
import { type Span, Spans } from "./spans.js";

const RUNS_A_PAGE = 10;
const MAX_SPANS = 2000;
const MAX_DRAWINGS = 20;
const MAX_TEXT_CHARS = 20_000;

export interface TracedRun extends Pick<Ending, "reason" | "error"> {
  id: string;
  /** Counts the thread's runs from 1. */
  number: number;
  /** How many turns stand before it. A run that was rewound, or took no input, has none. */
  turn?: number;
  status: ThreadStatus;
  /** The positions of its entries, up to but not including `to`. */
  from: number;
  to: number;
  start: number;
  end: number;
  /** In an agent's thread: what it was asked, and its last reply. */
  input: string;
  answer: string;
  usage: Usage;
  mark?: Mark;
  /** In the order of a tree. */
  spans: (Span & { depth: number })[];
  graphs: Drawing[];
  /** How many spans and graphs it has beyond these. */
  leftOut: { spans: number; graphs: number };
}

export interface Trace {
  kind: string;
  owner?: string;
  trial?: TrialData;
  /** The position at which it became a trial, or else -1. */
  trialAt: number;
  /** The oldest first. */
  runs: TracedRun[];
  runCount: number;
}

export const trialIn = (entries: readonly Entry[]) =>
  entries.findLast(({ type }) => type === "trial")?.data as TrialData | undefined;

const cut = (text: string) =>
  text.length > MAX_TEXT_CHARS ? `${text.slice(0, MAX_TEXT_CHARS)}… [cut]` : text;

/** The latest runs, or those before the run of the number `before`, or those from the run that has the position `since`. */
export function traceOf(
  stored: readonly Entry[],
  { marks = [] }: Details,
  { before, since, definition }: { before?: number; since?: number; definition?: Definition },
): Trace {
  const entries = withoutGap(stored);
  const history = { path: "", entries };
  const [runs, spans] = [turnsOf(history), [...new Spans(entries).all]];
  const turns = new Map(runsByTurn(history).map((run, turn) => [run?.id, turn]));
  const steps = placedSteps(entries);
  const first =
    since === undefined
      ? undefined
      : Math.max(
          0,
          runs.findIndex(({ to }) => since < to),
        );
  const last = Math.min(runs.length, first === undefined ? (before ?? Infinity) - 1 : first + RUNS_A_PAGE);
  const offset = first ?? Math.max(0, last - RUNS_A_PAGE);

  const traced = runs.slice(offset, last).map(({ id, from, to, ending: final }, index): TracedRun => {
    const own = entries.slice(from, to);
    // A turn that has failed counts as aborted once a later one has begun.
    const ended = own.findLast(isRunMark)?.data as unknown as Ending | undefined;
    const ending = ended?.error ? ended : final;
    const within = (position: number) => position >= from && position < to;
    const ofAgent = (wanted: string) =>
      own.flatMap(({ type, scope, data }) => (type === wanted && !scope ? [data as unknown] : []));
    const inputs = (ofAgent("agent.input") as InputData[]).filter(({ correction }) => !correction);
    const tree = inTreeOrder(spans.filter((span) => within(span.since)));
    const graphs = [...steps].flatMap(([path, all]) => {
      const taken = all.filter(({ position }) => within(position));
      return taken.length ? { path, taken } : [];
    });
    const { run: _, turn: __, ...mark } = marks.find(({ run }) => run === id) ?? {};
    return {
      ...{ id, number: offset + index + 1, turn: turns.get(id), from, to },
      ...{ status: ending?.status ?? "running", reason: ending?.reason, error: ending?.error },
      ...{ start: own[0]?.at ?? 0, end: own.at(-1)?.at ?? 0, usage: usageOf({ path: "", entries: own }) },
      input: cut(
        inputs
          .map(({ parts, output }) => (output ? withoutInstruction(textOf(parts)) : textOf(parts)))
          .join("\n\n"),
      ),
      answer: cut(textOf((ofAgent("agent.reply") as ModelReply[]).at(-1)?.parts ?? [])),
      mark: "value" in mark ? (mark as Mark) : undefined,
      spans: tree.slice(0, MAX_SPANS),
      graphs: graphs
        .slice(0, MAX_DRAWINGS)
        .map(({ path, taken }) => drawingOf(path, taken, path ? undefined : definition)),
      leftOut: {
        spans: Math.max(0, tree.length - MAX_SPANS),
        graphs: Math.max(0, graphs.length - MAX_DRAWINGS),
      },
    };
  });
  const { kind = "", owner } = runs.at(-1) ?? {};
  return {
    kind,
    owner,
    trial: trialIn(entries),
    trialAt: entries.findLastIndex(({ type }) => type === "trial"),
    runs: traced,
    runCount: runs.length,
  };
}

/** A fork may be made days after its original, which is no time that its run took. */
function withoutGap(entries: readonly Entry[]): readonly Entry[] {
  const at = entries.findLastIndex(({ type }) => type === "trial");
  const [last, trial] = [entries[at - 1], entries[at]];
  if (!last || !trial) return entries;
  const start = entries.slice(0, at).findLastIndex(({ type, scope }) => type === "run.start" && !scope);
  return entries.map((entry, position) =>
    position >= start && position < at ? { ...entry, at: entry.at + trial.at - last.at } : entry,
  );
}

function placedSteps(entries: readonly Entry[]): Map<string, PlacedStep[]> {
  const byScope = new Map<string, PlacedStep[]>();
  for (const [position, { type, scope, data }] of entries.entries()) {
    if (type !== "graph.step") continue;
    const steps = getOrCreate(byScope, scope, () => []);
    steps.push({ ...(data as unknown as StepData), position, step: steps.length });
  }
  return byScope;
}

/** Each span is followed by those that happened inside it. */
function inTreeOrder(spans: readonly Span[]): TracedRun["spans"] {
  const containers = new Set(spans.map(({ path }) => path));
  const inside = new Map<string, Span[]>();
  for (const span of spans) {
    let { scope } = span;
    while (scope && !containers.has(scope)) scope = scope.slice(0, Math.max(0, scope.lastIndexOf("/")));
    getOrCreate(inside, scope, () => []).push(span);
  }
  const below = (path: string, depth: number, parent?: Span): TracedRun["spans"] => {
    const own = inside.get(path) ?? [];
    inside.delete(path);
    // A member's run is all that its node does.
    const [only] = own.length === 1 && own[0]?.kind === "agent" && own[0].name === parent?.name ? own : [];
    if (only?.path) return below(only.path, depth);
    return own.flatMap((span) => [
      { ...span, depth },
      ...(span.path ? below(span.path, depth + 1, span) : []),
    ]);
  };
  return below("", 0);
}
