// A run's spans as rows with bars.
import type { Span } from "../../../src/core/inspect/spans.js";
import type { TracedRun } from "../../../src/core/inspect/trace.js";
import { h, visible } from "../dom.js";
import { badge, count, time, usageLine } from "./parts.js";

const WAITS: readonly Span["kind"][] = ["approval", "question", "wait"];
/** A wait takes at most this share of the working time, or an hour's approval would leave the rest no room. */
const WAIT_SHARE = 0.15;
const MAX_DEPTH = 8;

/** Turns a time into its place on the bar, from 0 to 100. */
function scaleOf({ spans, start, end }: TracedRun): (at: number) => number {
  const times = [...new Set([start, end, ...spans.flatMap((span) => [span.start, span.end ?? end])])].sort(
    (a, b) => a - b,
  );
  const waits = spans.filter(({ kind }) => WAITS.includes(kind));
  const gaps = times.slice(1).map((to, index) => {
    const from = times[index] as number;
    return { to, ms: to - from, isWait: waits.some((wait) => wait.start <= from && to <= (wait.end ?? end)) };
  });
  const longestWait = WAIT_SHARE * gaps.reduce((sum, { ms, isWait }) => sum + (isWait ? 0 : ms), 1);
  const places = new Map<number, number>();
  let width = 0;
  for (const { to, ms, isWait } of gaps) {
    width += isWait ? Math.min(ms, longestWait) : ms;
    places.set(to, width);
  }
  return (at) => (100 * (places.get(at) ?? 0)) / (width || 1);
}

export function timelineOf(run: TracedRun, onChoose: (span: Span) => void, dimsBefore = 0): HTMLElement {
  const placeOf = scaleOf(run);
  const rows = run.spans.map((span) => {
    const { kind, name, text, start, end, outcome, usage, resetBy, depth, position, since } = span;
    const [left, right] = [placeOf(start), placeOf(end ?? run.end)];
    const bar = h("span.bar");
    Object.assign(bar.style, { left: `${left}%`, width: `${Math.max(0, right - left)}%` });
    const label = h(
      "span.label",
      {},
      h("b", {}, visible(name)),
      outcome && kind !== "error" && kind !== "retry" && badge(outcome),
      resetBy && badge(`prefix broken: ${resetBy}`, "paused"),
      h("span.text", { dir: "auto" }, visible(text)),
      usage && h("small", {}, usageLine(usage)),
    );
    label.style.paddingLeft = `${Math.min(depth, MAX_DEPTH)}rem`;
    const isOver = run.status !== "running" && run.status !== "paused";
    const took =
      end === undefined
        ? isOver
          ? "not ended"
          : "open"
        : end > start || usage || kind === "tool"
          ? time(end - start)
          : "";
    const row = h(
      `button.span.${kind}`,
      { type: "button", onclick: () => onChoose(span) },
      label,
      h("span.track", {}, bar),
      h("span.took", {}, took),
    );
    row.dataset.place = `${position} ${span.path ?? kind}`;
    row.classList.toggle("failed", outcome === "failed");
    row.classList.toggle("shared", since < dimsBefore);
    return h("li", {}, row);
  });
  const { spans: leftOut } = run.leftOut;
  return h(
    "div",
    {},
    h("ol.timeline", { ariaLabel: "Timeline" }, ...rows),
    leftOut > 0 && h("p.soft", {}, `${count(leftOut)} later rows are left out.`),
  );
}
