/**
 * Texts a second for each of `ways`, and the vectors that it made. The ways take turns on each `slice` texts, and
 * the best of three counts, since a shared machine changes its pace within seconds.
 */
export async function takeTurns(ways, texts, slice, pauseMs = 0) {
  const [ms, vectors] = [{}, {}];
  for (let start = 0; start < texts.length; start += slice) {
    const best = {};
    for (let pass = 0; pass < 3; pass++) {
      for (const [name, way] of Object.entries(ways)) {
        if (pauseMs) await new Promise((resolve) => setTimeout(resolve, pauseMs));
        const startedAt = performance.now();
        const made = await way(texts.slice(start, start + slice));
        best[name] = Math.min(best[name] ?? Infinity, performance.now() - startedAt);
        if (!pass) vectors[name] = [...(vectors[name] ?? []), ...made];
      }
    }
    for (const name in ways) ms[name] = (ms[name] ?? 0) + best[name];
  }
  const rates = Object.entries(ms).map(([name, total]) => [name, (1000 * texts.length) / total]);
  return { rates: Object.fromEntries(rates), vectors };
}

/** Both are lists of vectors of length 1. */
export const leastCosine = (ours, theirs) =>
  Math.min(...theirs.map((vector, row) => vector.reduce((sum, value, at) => sum + value * ours[row][at], 0)));
