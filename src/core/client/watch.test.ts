import { expect, test } from "vitest";
import { Agent, memoryStore } from "../../index.js";
import { storedThreads } from "../agent/stored/threads.js";
import { watchThread } from "../agent/stored/watch.js";
import { sleep } from "../async.js";
import { roundsOf, seeded } from "../random.fixture.js";
import { reduceThread } from "../view/fold.js";
import { randomAnswer, randomRunnable, storedView } from "../view/random-threads.fixture.js";
import { emptyView } from "../view/view.js";
import { Follower } from "./follower.js";

/** A run as a server has it when only `events` have happened. It goes on at `release`. */
function heldRun(events, rest) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const run = {
    isOver: false,
    soFar: () => events,
    async *from() {
      await released;
      yield* rest;
    },
  };
  return { run, release };
}

test("the live view, the view after a reconnect at any event, and the view from history are equal", async () => {
  let reconnects = 0;
  for (let seed = 1; seed <= roundsOf(12); seed++) {
    const [random, store] = [seeded(seed), memoryStore()];
    const [runnable, input] = randomRunnable(random, store);
    // What the server has: the store's first entries, and perhaps the run.
    const server = { length: Infinity, run: undefined };
    const read = async (thread, { from = 0, to = Infinity } = {}) =>
      store.read(thread, { from, to: Math.min(to, server.length) });
    const stored = storedThreads({ ...store, read });
    const live = { runOf: () => server.run, listen: () => () => {} };
    const followerOf = () =>
      new Follower({ watch: (cursor, signal) => watchThread(stored, live, { thread: "t", cursor }, signal) });
    async function reconnect(follower) {
      await new Promise((synced) => {
        follower.listeners.add(synced);
        follower.start();
      });
      follower.listeners.clear();
      expect(follower.failure).toBeUndefined();
      reconnects++;
      return follower.state.view;
    }
    const [returning, distant] = [followerOf(), followerOf()];

    let view = emptyView();
    for (let round = 0; round < 6; round++) {
      const answers = view.interrupts
        .filter((_, index) => !index || random.below(2))
        .map((asked) => [asked.id, randomAnswer(random, asked)]);
      const turns = view.messages.filter(({ path, turn }) => !path && turn !== undefined).length;
      const rewind =
        runnable instanceof Agent && turns && !random.below(3) ? { rewind: random.below(turns) } : {};
      const before = (await store.read("t")).length;
      const stream =
        view.status !== "empty" && view.status !== "done" && random.below(5)
          ? runnable.resumeStream("t", Object.fromEntries(answers))
          : runnable.stream(input(), { thread: "t", ifPaused: "decline", ...rewind });
      const events = [];
      try {
        for await (const event of stream) events.push(event);
      } catch (error) {
        if (events.at(-1).type !== "error") throw error;
      }
      const [after, where] = [(await store.read("t")).length, `seed ${seed}, round ${round}`];

      for (let cut = 1; cut < events.length; cut++) {
        const { run, release } = heldRun(events.slice(0, cut), events.slice(cut, -1));
        Object.assign(server, { run, length: before + 1 + random.below(after - before - 1) });
        expect(await reconnect(returning), `${where}, event ${cut}`).toEqual(
          reduceThread(view, events.slice(0, cut)),
        );
        if (cut === 1 + (seed % events.length)) {
          server.run = undefined;
          release();
          const wanted = reduceThread(view, events.slice(0, -1));
          const seen = [returning.state.view];
          returning.listeners.add((next) => seen.push(next));
          await sleep(0);
          expect(seen[events.length - 1 - cut], where).toEqual(wanted);
        }
        returning.stop();
        // One whose server has only the journal, and that is often away for several runs.
        server.run = undefined;
        if (!random.below(40)) await reconnect(distant).then(() => distant.stop());
      }

      view = reduceThread(view, events);
      server.length = Infinity;
      expect(view, where).toEqual(await storedView(store));
      for (const follower of [returning, followerOf(), ...(round % 3 === 2 ? [distant] : [])]) {
        expect(await reconnect(follower), where).toEqual(view);
        follower.stop();
      }
    }
  }
  expect(reconnects).toBeGreaterThan(1000);
});
