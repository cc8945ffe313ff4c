export const [HOUR, DAY] = [3_600_000, 86_400_000];

/** Runs `work` as if `ms` had passed. It works in every runtime, unlike the fake timers of the test runner. */
export async function later(ms, work) {
  const { now } = Date;
  Date.now = () => now() + ms;
  try {
    return await work();
  } finally {
    Date.now = now;
  }
}
