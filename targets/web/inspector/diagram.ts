// A graph, drawn with the path that a run took, and the changes of each step.
import type { Drawing } from "../../../src/core/inspect/drawing.js";
import { h, visible } from "../dom.js";
import { nodeName, pictureOf } from "../picture.js";
import { count } from "./parts.js";

const MAX_STEPS = 500;

export function diagramOf(drawing: Drawing, onStep: (position: number) => void): HTMLElement {
  const { path, steps, isWhole } = drawing;
  const onNode = (name: string) => {
    const step = steps.findLast(({ ran }) => ran.includes(name));
    if (step) onStep(step.position);
  };
  const rows = steps.slice(-MAX_STEPS).map(({ position, step, ran, changes }) => {
    const row = h(
      "button.step",
      { type: "button", onclick: () => onStep(position) },
      h("b", {}, `${step}. ${ran.map(nodeName).join(", ")}`),
      h("code", {}, changes.length ? visible(changes.join("\n")) : "No change"),
    );
    row.dataset.place = `${position} step`;
    return h("li", {}, row);
  });
  return h(
    "details.graph",
    { open: !path },
    h(
      "summary",
      {},
      path ? `The graph inside ${visible(path.slice(1))}` : "The graph, and how its state changed",
    ),
    pictureOf(drawing, { label: "The graph, with the path that the run took", direction: "LR" }, onNode),
    !isWhole &&
      !path &&
      h("p.soft", {}, "Only the path is drawn, since the inspector does not have this graph's code."),
    steps.length > MAX_STEPS &&
      h("p.soft", {}, `These are the last ${MAX_STEPS} of ${count(steps.length)} steps.`),
    h("ol.steps", { ariaLabel: "Steps" }, ...rows),
  );
}
