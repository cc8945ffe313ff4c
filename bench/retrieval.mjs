// How well each kind of search ranks, on judged collections, beside Orama's hybrid search on the same vectors.
import { create, insertMultiple, search } from "@orama/orama";
import { onnxEmbedder, onnxReranker, openIndex } from "../dist/targets/node/embeddings.js";
import { embedderFolder } from "./models/fixtures.mjs";
import { COLLECTIONS, ndcg } from "./retrieval/collections.mjs";

export const subjects = Object.keys(COLLECTIONS);

/** So that each text is embedded once, for all the searches. */
function remembering(embedder) {
  const vectors = new Map();
  async function embed(texts) {
    for (const text of texts) if (!vectors.has(text)) vectors.set(text, (await embedder.embed([text]))[0]);
    return texts.map((text) => vectors.get(text));
  }
  return { id: embedder.id, maxTokens: embedder.maxTokens, embed };
}

/** With its defaults, but for the threshold of 0.8, which would drop nearly every neighbour. */
async function orama(entries, embedder) {
  const vectorOf = async (text) => [...(await embedder.embed([text]))[0]];
  const database = create({ schema: { text: "string", vector: "vector[384]" } });
  for (const entry of entries)
    await insertMultiple(database, [{ ...entry, vector: await vectorOf(entry.text) }]);
  return async (term) => {
    const vector = { value: await vectorOf(term), property: "vector" };
    return (
      await search(database, { mode: "hybrid", term, vector, similarity: 0, limit: 10, includeVectors: true })
    ).hits;
  };
}

export async function measure(subject) {
  const { entries, queries } = COLLECTIONS[subject]();
  const embedder = remembering(onnxEmbedder({ model: await embedderFolder() }));
  // BENCH_RERANKER names a folder with the reranker's files, for a machine that cannot get them from the hub.
  const rerank = onnxReranker({ model: process.env.BENCH_RERANKER });
  const index = await openIndex({ embedder });
  await index.add(entries);
  await Promise.all([rerank.load(), embedder.embed(queries.map(({ text }) => text))]);

  const searches = {
    keyword: (text) => index.search({ text, mode: "keyword" }),
    vector: (text) => index.search({ text, mode: "vector" }),
    hybrid: (text) => index.search({ text, mode: "hybrid" }),
    reranked: (text) => index.search({ text, mode: "hybrid", rerank }),
    Orama: await orama(entries, embedder),
  };
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
  const row = {};
  for (const [name, find] of Object.entries(searches)) {
    const [scores, began] = [[], performance.now()];
    let first = 0;
    for (const { text, relevant } of queries) {
      const ids = (await find(text)).map(({ id }) => id);
      scores.push(ndcg(ids, relevant));
      first += Number(relevant.includes(ids[0]));
    }
    row[name] = mean(scores);
    // The settings were chosen on the first, third, fifth query and so on.
    row[`${name}, other half`] = mean(scores.filter((_, place) => place % 2));
    row[`${name}, first`] = first;
    row[`${name}, ms`] = (performance.now() - began) / queries.length;
  }
  await rerank.close();
  return row;
}

export const targets = ({ Cranfield, Notes }) => [
  ["Cranfield by keyword", Cranfield.keyword, ">=", 0.38],
  ["Cranfield, hybrid", Cranfield.hybrid, ">=", 0.42],
  ["notes that hybrid puts first", Notes["hybrid, first"], ">=", Notes["vector, first"]],
];
