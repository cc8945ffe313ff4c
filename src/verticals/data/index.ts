import * as v from "valibot";
import { ask, needed } from "../shared/ask.js";
import type { Vertical } from "../vertical.js";
import { tableOptions } from "./options.js";
import { dataTools, type Loaded } from "./tools.js";

const TRIES = 3;

const WORKFLOWS = `
workflows:
  describe:
    nodes:
      - &load { id: loaded, type: compute, handler: load, tools: [load_table], constraints: [network], timeout: 600 }
  analyze:
    nodes:
      - *load
      - { id: answered, type: compute, tools: [query_tables], constraints: { llm_allowed: true }, timeout: 1800 }
`;

const SALES = {
  "sales.csv":
    "Sales 2026\n\nregion;amount;day\nNorth;1.200,50;13.01.2026\nSouth;300,00;02.02.2026\nNorth;99,50;03.02.2026\n",
};

/**
 * The vertical that answers questions about CSV, TSV, JSON and xlsx files with SQL, statistics and charts.
 */
export const dataAnalysis: Vertical = {
  name: "data-analysis",
  description: "Query CSV, TSV, JSON and xlsx files with SQL, with statistics and charts",
  prompt:
    "You analyse the user's tables. Take every figure from a query, and never work one out in your head. If a file is ambiguous, ask the user.",
  tools: ["list_files"],
  ownTools: dataTools,
  stages: [
    { name: "Load", goal: "call load_table, and read its notes" },
    { name: "Query", goal: "answer with SQL" },
    { name: "Report", goal: "give the figures, and a chart if one was asked for" },
  ],
  workflows: WORKFLOWS,
  handlers: (kit) => ({
    load: async ({ state, callTool }) => {
      const options = Object.fromEntries(Object.keys(tableOptions()).map((key) => [key, state[key]]));
      return { table: await callTool("load_table", { path: needed(state.path, "path"), ...options }) };
    },
    /** The answer is the query's own rows, so no figure passes through the model. */
    async answered({ state, callTool }, ctx) {
      const { table, columns, notes } = state.table as unknown as Loaded;
      const listed = Object.entries(columns).map(([name, facts]) => {
        const { type, examples = [] } = facts as { type: string; examples?: string[] };
        return `- "${name}" (${[type, ...examples.map((text) => JSON.stringify(text))].join(", ")})`;
      });
      let prompt = `The SQLite table "${table}" has these columns:\n${[...listed, ...notes].join("\n")}\n\nWrite one SELECT statement that answers: ${needed(state.question, "question")}`;
      for (let tries = 1; ; tries++) {
        const { sql } = await ask(
          kit,
          prompt,
          v.object({ sql: v.pipe(v.string(), v.maxLength(1000)) }),
          ctx,
          `${tries}`,
        );
        try {
          return { sql, result: await callTool("query_tables", { sql }) };
        } catch (error) {
          if (tries === TRIES || (error as { code?: string }).code !== "tool_failed") throw error;
          prompt += `\n\nThis did not work: ${sql}\n${(error as Error).message}`;
        }
      }
    },
  }),
  cases: [
    { id: "sum", input: "What is the total amount for North in sales.csv?", expected: 1300, files: SALES },
    { id: "top", input: "Which region in sales.csv sold the least?", expected: "South", files: SALES },
    { id: "count", input: "How many rows of sales.csv are from February?", expected: 2, files: SALES },
  ],
};
