import { duration, h } from "./dom.js";

export interface Span {
  kind: "model" | "tool";
  label: string;
  end: number;
  ms: number;
}

/** A turn's model calls and tool calls as bars. Time in which nothing ran, as during an approval, is left out. */
export function timelineOf(spans: readonly Span[]): HTMLElement {
  let [total, busyUntil] = [0, 0];
  const placed = spans
    .toSorted((a, b) => a.end - a.ms - (b.end - b.ms))
    .map((span) => {
      const start = total - Math.max(busyUntil - (span.end - span.ms), 0);
      [total, busyUntil] = [Math.max(total, start + span.ms), Math.max(busyUntil, span.end)];
      return { ...span, start };
    });
  const rows = placed.map(({ kind, label, start, ms }) => {
    const bar = h(`div.bar.${kind}`);
    Object.assign(bar.style, {
      marginLeft: `${(99 * start) / (total || 1)}%`,
      width: `${(99 * ms) / (total || 1)}%`,
    });
    return h("div.span", {}, h("span", {}, label), h("div", {}, bar), h("span", {}, duration(ms)));
  });
  return h(
    "details.aside.timeline",
    {},
    h("summary", {}, `Timeline · ${duration(total)}`),
    h("div", {}, ...rows),
  );
}
