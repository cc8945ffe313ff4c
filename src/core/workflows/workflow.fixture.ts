import { parseWorkflows } from "./index.js";

/** A file with one workflow, `w`. Each node is the inside of a flow map, and the first is on line 4. */
export const fileOf = (nodes, settings = "") =>
  `workflows:\n  w:\n    nodes:\n${nodes.map((node) => `      - { ${node} }\n`).join("")}    ${settings}\n`;

export const workflowOf = (nodes, settings = "") => parseWorkflows(fileOf(nodes, settings)).w;

export const set = (id, transform, more = "") =>
  `id: ${id}, type: transform, transform: "${transform}", ${more}`;

export const failure = (work) =>
  work.then(
    () => "no failure",
    (error) => `${error.code}: ${error.message}`,
  );

export const answer = (graph, { thread, interrupts }, value) =>
  graph.resume(thread, { [interrupts[0].id]: value });
