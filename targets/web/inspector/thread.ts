import type { ThreadTrace } from "../../../src/adapters/inspector/routes.js";
import { getOrCreate } from "../../../src/core/get-or-create.js";
import type { TracedRun } from "../../../src/core/inspect/trace.js";
import { button, h, visible } from "../dom.js";
import { Following, redraw } from "./following.js";
import { caseForm, markButtons, noteForm } from "./judge.js";
import { badge, when } from "./parts.js";
import { Panel, runView } from "./run.js";
import { attempt, compareLink, type Screen, setTitle, threadLink } from "./screen.js";
import { clientThread, readTrace } from "./server.js";

function headingOf(id: string, { title, owner, trial, forks, runsWith }: ThreadTrace) {
  const from = trial?.from?.thread;
  return [
    h("h1", { dir: "auto" }, visible(title || id)),
    h(
      "p.soft",
      {},
      visible(id),
      owner && ` · owner ${visible(owner)}`,
      runsWith && runsWith !== "default" && ` · runs with ${visible(runsWith)}`,
      trial && !from && " · the run of a saved case, in which no tool ran",
    ),
    from &&
      h(
        "p",
        {},
        "A fork of ",
        h("a", { href: threadLink(from) }, visible(from)),
        ". ",
        h("a", { href: compareLink(id) }, "Compare the two"),
        " ",
        button("Delete this fork", () =>
          attempt(() =>
            clientThread(id)
              .delete()
              .then(() => location.assign(threadLink(from))),
          ),
        ),
      ),
    forks.length > 0 &&
      h(
        "ul.forks",
        { ariaLabel: "Forks" },
        ...forks.map(({ thread, createdAt, status }) =>
          h("li", {}, h("a", { href: compareLink(thread) }, `Fork of ${when(createdAt)}`), badge(status)),
        ),
      ),
  ];
}

export const threadScreen: Screen = async ({ root, id, signal }) => {
  const [heading, list, panel] = [h("div"), h("div"), new Panel()];
  const runs = new Map<number, HTMLElement>();
  /** The pages before the latest, each by the number of the run that follows it. */
  const earlier: number[] = [];
  const more = button("Show earlier turns", () => {
    earlier.push(Math.min(...runs.keys()));
    return attempt(draw);
  });
  const following = new Following(id, draw, signal);
  root.append(
    h(
      "div.split",
      {},
      h("div", {}, heading, Object.assign(more, { hidden: true }), list, following.element),
      panel.element,
    ),
  );

  function actionsOf(run: TracedRun, kind: string) {
    const { thread } = following;
    return [
      ...markButtons(thread, run),
      run.mark && run.turn !== undefined && button("Note", () => panel.show(() => noteForm(thread, run))),
      kind === "agent" && !!run.input && button("Save as a case", () => panel.show(() => caseForm(id, run))),
    ];
  }

  async function draw(): Promise<ThreadTrace> {
    const [trace, ...pages] = await Promise.all([
      readTrace(id),
      ...earlier.map((before) => readTrace(id, { before: `${before}` })),
    ]);
    if (!signal.aborted) setTitle(trace.title || id);
    redraw(heading, [trace.title, trace.forks], () => headingOf(id, trace));
    for (const run of [trace, ...pages].flatMap((page) => page.runs)) {
      const element = getOrCreate(runs, run.number, () => h("div"));
      // A fork with another input takes back the turn that it has copied.
      const isStub = run.reason === "forked" && run.turn === undefined;
      redraw(element, run, () => [
        !isStub && runView(run, { thread: id, panel, actions: actionsOf(run, trace.kind) }),
      ]);
    }
    if (list.children.length !== runs.size)
      list.replaceChildren(...[...runs].sort(([a], [b]) => a - b).map(([, own]) => own));
    more.hidden = runs.has(1);
    return trace;
  }

  await following.start();
  if (runs.size > 1 && !signal.aborted) list.lastElementChild?.scrollIntoView();
};
