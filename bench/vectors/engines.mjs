// Each engine takes vectors a hundred at a time, and gives the row numbers of the ten nearest to a query.
import { DIMENSIONS } from "./data.mjs";

export const K = 10;

export const ENGINES = {
  async victor(_, options = {}) {
    const { openIndex } = await import("../../dist/src/embeddings.js");
    const index = await openIndex({ dimensions: DIMENSIONS, ...options });
    return {
      add: (first, vectors) =>
        index.add(vectors.map((vector, offset) => ({ id: `${first + offset}`, vector }))),
      search: async (vector) => (await index.search({ vector, k: K })).map(({ id }) => Number(id)),
    };
  },

  async orama() {
    const { create, insertMultiple, search } = await import("@orama/orama");
    const database = create({ schema: { vector: `vector[${DIMENSIONS}]` } });
    return {
      add: (first, vectors) =>
        insertMultiple(
          database,
          vectors.map((vector, offset) => ({ id: `${first + offset}`, vector: [...vector] })),
        ),
      async search(value) {
        // Its default threshold, 0.8, would drop nearly every neighbour.
        const { hits } = await search(database, {
          mode: "vector",
          vector: { value, property: "vector" },
          similarity: 0.3,
          limit: K,
          includeVectors: true,
        });
        return hits.map(({ id }) => Number(id));
      },
    };
  },

  async hnswlib(count) {
    const { HierarchicalNSW } = (await import("hnswlib-node")).default;
    const graph = new HierarchicalNSW("cosine", DIMENSIONS);
    graph.initIndex(count, 16, 200);
    return {
      add(first, vectors) {
        for (const [offset, vector] of vectors.entries()) graph.addPoint([...vector], first + offset);
      },
      /** It takes only plain arrays. They are made before the clock starts. */
      prepare: (vector) => [...vector],
      search: (vector) => graph.searchKnn(vector, K).neighbors,
      setEffort: (effort) => graph.setEf(effort),
    };
  },
};

export async function fill(engine, vectors) {
  for (let first = 0; first < vectors.length; first += 100)
    await engine.add(first, vectors.slice(first, first + 100));
}
