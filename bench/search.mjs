// Top-10 search among 100,000 vectors of 384 dimensions, beside Orama and native hnswlib.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { openStore } from "../dist/targets/node/index.js";
import { clusters, glosses } from "./vectors/data.mjs";
import { ENGINES, fill, K } from "./vectors/engines.mjs";

const COUNT = 100_000;
const DATA = {
  clusters: () => clusters(COUNT),
  glosses: () => glosses(COUNT),
  million: () => clusters(10 * COUNT),
};

export const subjects = [
  "victor clusters",
  "orama clusters",
  "victor glosses",
  "hnswlib glosses",
  "victor million",
];

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");

async function residentMB() {
  collect();
  await new Promise((resolve) => setTimeout(resolve, 200));
  collect();
  return process.memoryUsage.rss() / 1e6;
}

async function seconds(work) {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

/** The right answers, by a plain scan in doubles. */
function nearestOf({ vectors, queries }) {
  return queries.map((query) => {
    let best = [];
    for (const [row, vector] of vectors.entries()) {
      let score = 0;
      for (let at = 0; at < query.length; at++) score += query[at] * vector[at];
      if (best.length < K || score > best.at(-1).score)
        best = [...best, { row, score }].sort((a, b) => b.score - a.score).slice(0, K);
    }
    return best.map(({ row }) => row);
  });
}

/** The mean time of a query in the median of several passes, each over all the queries. */
async function searching(engine, queries, truth) {
  const prepared = queries.map((query) => engine.prepare?.(query) ?? query);
  const passes = [];
  let found = 0;
  for (let spent = 0; passes.length < 3 || spent < 2; spent += passes.at(-1)) {
    const results = [];
    passes.push(
      await seconds(async () => {
        for (const query of prepared) results.push(await engine.search(query));
      }),
    );
    found = results.flatMap((rows, index) => rows.filter((row) => truth[index].includes(row))).length;
  }
  return {
    recall: found / (K * queries.length),
    "ms a query": (1000 * passes.sort((a, b) => a - b)[passes.length >> 1]) / queries.length,
  };
}

/** From opening the SQLite file to the first answer. */
async function reopening({ vectors, queries }) {
  const folder = await mkdtemp(join(tmpdir(), "victor-index-"));
  const withIndex = async (work) => {
    const store = await openStore(join(folder, "index.db"));
    await work(await ENGINES.victor(0, { store }));
    await store.close();
  };
  await withIndex((engine) => fill(engine, vectors));
  return seconds(() => withIndex((engine) => engine.search(queries[0]))).finally(() =>
    rm(folder, { recursive: true }),
  );
}

export async function measure(subject) {
  const [name, kind] = subject.split(" ");
  const data = await DATA[kind]();
  const truth = nearestOf(data);
  await ENGINES[name](1); // so that loading its code is not counted
  const before = await residentMB();
  const engine = await ENGINES[name](data.vectors.length);
  const build = await seconds(() =>
    fill(engine, data.vectors).then(() =>
      engine.search(engine.prepare?.(data.queries[0]) ?? data.queries[0]),
    ),
  );
  const megabytes = (await residentMB()) - before;

  let result;
  if (engine.setEffort) {
    // The least effort at which it finds as much as we do.
    const ours = await ENGINES.victor();
    await fill(ours, data.vectors);
    const { recall } = await searching(ours, data.queries, truth);
    for (let effort = 16; effort <= 1024 && !(result?.recall >= recall); effort = Math.ceil(effort * 1.1)) {
      engine.setEffort(effort);
      result = await searching(engine, data.queries, truth);
    }
  } else result = await searching(engine, data.queries, truth);
  return {
    ...result,
    "s to build": build,
    MB: megabytes,
    "s to reopen": name === "victor" && kind !== "million" ? await reopening(data) : undefined,
  };
}

export function targets(results) {
  const [ours, orama, real, hnswlib, million] = subjects.map((subject) => results[subject]);
  const [QUERY, BUILD] = ["ms a query", "s to build"];
  return [
    ["recall on clusters", ours.recall, ">=", 0.97],
    ["recall on glosses", real.recall, ">=", 0.98],
    ["times as fast as Orama", orama[QUERY] / ours[QUERY], ">=", 50],
    ["a query, in hnswlib's at the same recall", real[QUERY] / hnswlib[QUERY], "<=", 1.5],
    ["times as fast to build as hnswlib", hnswlib[BUILD] / real[BUILD], ">=", 30],
    ["MB", ours.MB, "<=", 80],
    ["reopening, in Orama's builds", ours["s to reopen"] / orama[BUILD], "<=", 0.1],
    ...[QUERY, BUILD, "MB"].map((figure) => [
      `a million, times the ${figure}`,
      million[figure] / ours[figure],
      "<=",
      12,
    ]),
  ];
}
