import type { PastEvent } from "../../src/core/agent/replay.js";
import { signedFetch } from "./api.js";
import { duration, h } from "./dom.js";

interface Span {
  kind: "model" | "tool";
  label: string;
  end: number;
  ms: number;
}

/** A turn's model calls and tool calls as bars. A view has no times, so they are read when it is opened. */
export function timelineOf(thread: string, turn: number): HTMLElement {
  const bars = h("div");
  const element = h("details.aside.timeline", {}, h("summary", {}, "Timeline"), bars);
  element.ontoggle = async () => {
    if (!element.open) return;
    try {
      const { events } = await (await signedFetch(`threads/${encodeURIComponent(thread)}/history`)).json();
      bars.replaceChildren(...barsOf(spansOf(events, turn)));
    } catch {
      bars.replaceChildren("The timeline could not be read.");
    }
  };
  return element;
}

function spansOf(events: readonly PastEvent[], turn: number): Span[] {
  let [spans, current]: [Span[], number | undefined] = [[], undefined];
  for (const event of events.filter(({ path }) => !path)) {
    if (event.type === "input" && event.turn !== undefined) current = event.turn;
    if (current !== turn) continue;
    // A turn that was edited is there more than once.
    if (event.type === "input" && event.turn === turn) spans = [];
    if (event.type === "usage")
      spans.push({ kind: "model", label: "model", end: event.at, ms: event.durationMs });
    if (event.type === "tool_result")
      spans.push({ kind: "tool", label: event.name, end: event.at, ms: event.durationMs });
  }
  return spans;
}

/** Time in which nothing ran, as during an approval, is left out. */
function barsOf(spans: readonly Span[]): HTMLElement[] {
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
  return [...rows, h("div.span", {}, h("span", {}, "In all"), h("div"), h("span", {}, duration(total)))];
}
