// Draws the nodes and edges of a graph.
import { Graph, layout } from "@dagrejs/dagre";
import { END, START } from "../../src/core/graph/definition.js";
import type { Drawing } from "../../src/core/inspect/drawing.js";
import { h, visible } from "./dom.js";

const NODE = { height: 32, letter: 7.4, padding: 24, maxLetters: 28 };
const MAX_NODES = 300;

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

export function pictureOf(
  { nodes, edges }: Pick<Drawing, "nodes" | "edges">,
  look: { label: string; direction: "LR" | "TB" },
  onNode: (name: string) => void,
): HTMLElement {
  if (nodes.length > MAX_NODES)
    return h("p.soft", {}, `It has ${nodes.length.toLocaleString()} nodes, too many to draw.`);
  // The layout knows each node by its place, so no name reaches it.
  const idOf = (name: string) => `n${nodes.findIndex((node) => node.name === name)}`;
  const graph = new Graph().setGraph({
    rankdir: look.direction,
    nodesep: 22,
    ranksep: 36,
    marginx: 6,
    marginy: 10,
  });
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
      "aria-label": look.label,
    },
    ...lines,
    ...boxes,
  );
  Object.assign(picture.style, { maxWidth: `${width}px`, minWidth: `${0.7 * width}px` });
  return h("div.wide", { tabIndex: 0 }, picture);
}
