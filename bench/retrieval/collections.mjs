// Each collection has `entries`, and `queries` with the ids that are `relevant` to them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Papa from "papaparse";
import { NOTES } from "./notes.mjs";

function read(path) {
  if (!process.env.VICTOR_TEST_DATA)
    throw new Error("Set VICTOR_TEST_DATA to the folder of the public data.");
  return readFileSync(join(process.env.VICTOR_TEST_DATA, path), "utf8");
}

const recordsOf = (text) =>
  text
    .split(/^\.I /m)
    .slice(1)
    .map((record) => ({
      id: `${Number.parseInt(record, 10)}`,
      text: record
        .split(/^\.W\s*$/m)[1]
        .replace(/\s+/g, " ")
        .trim(),
    }));

/** Abstracts on aeronautics, with Cyril Cleverdon's judgements. Grades 1 to 4 count as relevant. */
function cranfield() {
  const judgements = read("retrieval/cranqrel")
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
  const queries = recordsOf(read("retrieval/cran.qry")).map(({ text }, index) => ({
    text,
    relevant: judgements.flatMap(([query, id, grade]) =>
      Number(query) === index + 1 && grade > 0 ? id : [],
    ),
  }));
  return { entries: recordsOf(read("retrieval/cran.all.1400")).filter(({ text }) => text), queries };
}

/** Requests of the Berkeley Function Calling Leaderboard, each to be matched with its function among all. */
function functions() {
  const cases = read("bfcl/BFCL_v4_simple_python.json")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const entries = cases.map(({ id, function: [own] }) => ({
    id,
    name: own.name,
    text: `${own.name}: ${own.description}`,
  }));
  const queries = cases.map(({ question, function: [own] }) => ({
    text: question[0].at(-1).content,
    relevant: entries.filter(({ name }) => name === own.name).map(({ id }) => id),
  }));
  return { entries: entries.map(({ id, text }) => ({ id, text })), queries };
}

/** Customers' messages from Banking77. Of each intent, ten are entries and four are queries for those. */
function banking() {
  const rows = Papa.parse(read("intents/banking77-test.csv").trim(), { header: true }).data;
  const intents = [...new Set(rows.map(({ category }) => category))].map((name) =>
    rows.flatMap(({ text, category }, index) => (category === name ? { id: `${index}`, text } : [])),
  );
  return {
    entries: intents.flatMap((own) => own.slice(0, 10)),
    queries: intents.flatMap((own) =>
      own.slice(-4).map(({ text }) => ({ text, relevant: own.slice(0, 10).map(({ id }) => id) })),
    ),
  };
}

const notes = () => ({
  entries: NOTES.map(([text], index) => ({ id: `${index}`, text })),
  queries: NOTES.map(([, text], index) => ({ text, relevant: [`${index}`] })),
});

export const COLLECTIONS = { Cranfield: cranfield, Functions: functions, Banking: banking, Notes: notes };

/** nDCG at 10, with gains of 0 and 1. */
export function ndcg(ids, relevant) {
  const gainOf = (isRelevant) =>
    isRelevant.slice(0, 10).reduce((sum, own, place) => sum + own / Math.log2(place + 2), 0);
  return gainOf(ids.map((id) => relevant.includes(id))) / gainOf(relevant.map(() => true));
}
