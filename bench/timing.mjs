/** The process's CPU time and the wall time of `work`, in ms. CPU time includes the collector and the compiler. */
export async function timed(work) {
  const [cpu, wall] = [process.cpuUsage(), performance.now()];
  await work();
  const { user, system } = process.cpuUsage(cpu);
  return { cpu: (user + system) / 1000, wall: performance.now() - wall };
}

/** Medians of `runs` timings, after warming up for `warmMs`. */
export async function medianOf(work, { runs = 7, warmMs = 2000 } = {}) {
  for (let spent = 0; spent < warmMs; ) spent += (await timed(work)).cpu;
  const timings = [];
  while (timings.length < runs) timings.push(await timed(work));
  const middle = (clock) => timings.map((timing) => timing[clock]).sort((a, b) => a - b)[runs >> 1];
  return { cpu: middle("cpu"), wall: middle("wall") };
}
