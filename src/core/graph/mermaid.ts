import type { CompiledGraph } from "./compiled-graph.js";
import { type Definition, END, START } from "./definition.js";

/**
 * Draws a graph as the text of a Mermaid flowchart. Conditional edges are dotted, and subgraphs are drawn
 * inside their nodes.
 */
export function toMermaid<S extends object, Context, Metadata>(
  graph: CompiledGraph<S, Context, Metadata>,
): string {
  return ["flowchart TD", ...indent(linesOf(graph.definition, "n"))].join("\n");
}

const indent = (lines: string[]) => lines.map((line) => `  ${line}`);

/** Names go only into labels, with all but letters, digits and a little punctuation as entity codes. */
const label = (text: string) =>
  `"${text.replace(/[^\p{L}\p{N} _.,-]/gu, (char) => `#${char.codePointAt(0)};`)}"`;

function linesOf({ nodes, edges }: Definition, prefix: string): string[] {
  const idOf = (node: string) =>
    `${prefix}_${node === START ? "in" : node === END ? "out" : nodes.get(node)?.rank}`;
  const lines = [`${idOf(START)}(["start"])`];
  for (const [name, { body }] of nodes) {
    if (typeof body === "function") lines.push(`${idOf(name)}[${label(name)}]`);
    else lines.push(`subgraph ${idOf(name)}[${label(name)}]`, ...indent(linesOf(body, idOf(name))), "end");
  }
  lines.push(`${idOf(END)}(["end"])`);

  const anywhere = [...nodes.keys(), END].map((node) => [node, node] as const);
  for (const from of [START, ...nodes.keys()]) {
    for (const { to, router } of edges.get(from) ?? [{ from, to: new Map([[END, END]]) }]) {
      for (const [answer, node] of to ?? anywhere) {
        const arrow = !router ? "-->" : answer === node ? "-.->" : `-.->|${label(answer)}|`;
        lines.push(`${idOf(from)} ${arrow} ${idOf(node)}`);
      }
    }
  }
  return lines;
}
