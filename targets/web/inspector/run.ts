// One run with its timeline, and the panel beside it.
import type { TracedRun } from "../../../src/core/inspect/trace.js";
import { button, type Child, h, visible } from "../dom.js";
import { detailView } from "./detail.js";
import { diagramOf } from "./diagram.js";
import { badge, count, time, usageLine, when } from "./parts.js";
import { attempt } from "./screen.js";
import { readDetail } from "./server.js";
import { timelineOf } from "./timeline.js";

export class Panel {
  readonly element = h("aside", { ariaLabel: "Details", hidden: true, tabIndex: -1 });
  #latest: unknown;

  /** Of two that were asked for, the later is shown, whichever arrives first. */
  show(content: () => Child[] | Promise<Child[]>): Promise<void> {
    this.#latest = content;
    return attempt(async () => {
      const children = await content();
      if (this.#latest !== content) return;
      const close = button("Close", () => Object.assign(this.element, { hidden: true }));
      this.element.replaceChildren(h("div", {}, Object.assign(close, { className: "close" }), ...children));
      Object.assign(this.element, { hidden: false, scrollTop: 0 }).focus({ preventScroll: true });
    });
  }

  showEntry(thread: string, position: number): Promise<void> {
    return this.show(async () => detailView(thread, position, await readDetail(thread, position)));
  }
}

interface Showing {
  thread: string;
  panel: Panel;
  actions?: Child[];
  /** The position before which a fork and its original are the same. */
  sharedUntil?: number;
}

export function runView(run: TracedRun, { thread, panel, actions = [], sharedUntil }: Showing): HTMLElement {
  const { turn, number, status, reason, start, end, usage, answer, mark, graphs, leftOut } = run;
  const show = (position: number) => panel.showEntry(thread, position);
  const view = h(
    "article.run",
    {},
    h(
      "div.heading",
      {},
      h("h2", {}, turn === undefined ? `Run ${number}` : `Turn ${turn + 1}`),
      badge(reason ? `${status}: ${reason}` : status, status),
      turn === undefined && !!run.input && badge("taken back", "plain"),
      turn === undefined && mark && badge(mark.value),
      h(
        "span.soft",
        {},
        [when(start), time(end - start), usage.inputTokens > 0 && usageLine(usage)]
          .filter(Boolean)
          .join(" · "),
      ),
      h("span.actions", {}, ...actions),
    ),
    mark?.note &&
      h("p.notice", { dir: "auto" }, `${mark.by ? `${visible(mark.by)}: ` : ""}${visible(mark.note)}`),
    ...graphs.map((drawing) => diagramOf(drawing, show)),
    leftOut.graphs > 0 && h("p.soft", {}, `${count(leftOut.graphs)} more inner graphs are not drawn.`),
    timelineOf(run, ({ position }) => show(position), sharedUntil),
    status === "done" && answer && h("p.answer", { dir: "auto" }, visible(answer)),
  );
  view.addEventListener("click", ({ target }) => {
    const row = (target as Element).closest<HTMLElement>("[data-place]");
    if (!row) return;
    for (const other of document.querySelectorAll<HTMLElement>("[data-place][aria-current]"))
      other.ariaCurrent = null;
    row.ariaCurrent = "true";
  });
  return view;
}
