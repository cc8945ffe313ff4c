// A graph, drawn with the path that a run took, and the changes of each step.
import { Graph, layout } from "@dagrejs/dagre";
import { END, START } from "../../../src/core/graph/definition.js";
import type { Drawing } from "../../../src/core/inspect/drawing.js";
import { h, visible } from "../dom.js";
import { count } from "./parts.js";

const NODE = { height: 32, letter: 7.4, padding: 24, maxLetters: 28 };
const MAX_NODES = 300;
const MAX_STEPS = 500;

function svg(
  tag: string,
  attributes: Record<string, string | number>,
  ...children: (Node | string)[]
): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

export const nodeName = (name: string) => (name === START ? "start" : name === END ? "end" : visible(name));
const short = (text: string) =>
  text.length > NODE.maxLetters ? `${text.slice(0, NODE.maxLetters - 1)}…` : text;
const withTimes = (text: string, times: number) =>
  times > 1 ? `${short(text)} ×${times}`.trim() : short(text);

function pictureOf({ nodes, edges }: Drawing, onNode: (name: string) => void): SVGElement {
  // The layout knows each node by its place, so no name reaches it.
  const idOf = (name: string) => `n${nodes.findIndex((node) => node.name === name)}`;
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 22, ranksep: 36, marginx: 6, marginy: 10 });
  for (const { name, visits } of nodes) {
    const label = withTimes(nodeName(name), visits);
    graph.setNode(idOf(name), {
      label,
      height: NODE.height,
      width: label.length * NODE.letter + NODE.padding,
    });
  }
  for (const { from, to, label = "", times } of edges) {
    const text = withTimes(visible(label), times);
    graph.setEdge(idOf(from), idOf(to), {
      label: text,
      width: text.length * NODE.letter,
      height: text ? 14 : 0,
    });
  }
  layout(graph);

  const lines = edges.map(({ from, to, times, isConditional }) => {
    const { points, x = 0, y = 0, label } = graph.edge(idOf(from), idOf(to));
    const [before, tip] = points.slice(-2);
    const angle = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
    return svg(
      "g",
      { class: `edge ${times ? "taken" : ""} ${isConditional ? "conditional" : ""}` },
      svg("polyline", {
        points: points.map((point: { x: number; y: number }) => `${point.x},${point.y}`).join(" "),
      }),
      svg("path", { d: "M0 0L-8 -4V4Z", transform: `translate(${tip.x} ${tip.y}) rotate(${angle})` }),
      svg("text", { x, y }, label),
    );
  });
  const boxes = nodes.map(({ name, visits, isDue }) => {
    const { x, y, width, height, label } = graph.node(idOf(name));
    const box = svg(
      "g",
      { class: `node ${visits ? "taken" : ""} ${isDue ? "due" : ""}` },
      svg("title", {}, nodeName(name)),
      svg("rect", {
        x: x - width / 2,
        y: y - height / 2,
        width,
        height,
        rx: name === START || name === END ? 16 : 6,
      }),
      svg("text", { x, y }, label),
    );
    box.addEventListener("click", () => onNode(name));
    return box;
  });
  const { width = 0, height = 0 } = graph.graph();
  const picture = svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": "The graph, with the path that the run took",
    },
    ...lines,
    ...boxes,
  );
  Object.assign(picture.style, { maxWidth: `${width}px`, minWidth: `${0.7 * width}px` });
  return picture;
}

export function diagramOf(drawing: Drawing, onStep: (position: number) => void): HTMLElement {
  const { path, steps, nodes, isWhole } = drawing;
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
    nodes.length > MAX_NODES
      ? h("p.soft", {}, `It has ${count(nodes.length)} nodes, too many to draw.`)
      : h("div.wide", { tabIndex: 0 }, pictureOf(drawing, onNode)),
    !isWhole &&
      !path &&
      h("p.soft", {}, "Only the path is drawn, since the inspector does not have this graph's code."),
    steps.length > MAX_STEPS &&
      h("p.soft", {}, `These are the last ${MAX_STEPS} of ${count(steps.length)} steps.`),
    h("ol.steps", { ariaLabel: "Steps" }, ...rows),
  );
}
