import { expect } from "vitest";
import { listen } from "./listen.fixture.js";

/** The server that `threeKinds` calls, at /[worker/]thread/name. A call of "slow" is held until it is released. */
export async function visitedServer() {
  const visits = new Map<string, string[]>();
  const held = new Map();
  let isHolding = true;
  const server = await listen(({ url }, response) => {
    const [name, thread, worker] = url.split("/").reverse();
    visits.set(thread, [...(visits.get(thread) ?? []), name]);
    if (name === "slow" && isHolding) held.set(thread, { response, worker });
    else response.end(name);
  });
  const visitsOf = (thread) => visits.get(thread) ?? [];
  return {
    ...server,
    held,
    visitsOf,
    reaches: (thread, ...names) => expect.poll(() => visitsOf(thread), { timeout: 60_000 }).toEqual(names),
    release: (thread) => held.get(thread).response.end("slow"),
    hold(on: boolean) {
      isHolding = on;
      for (const { response } of held.values()) response.end("slow");
      held.clear();
    },
  };
}
