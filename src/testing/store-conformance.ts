import { sleep } from "../core/async.js";
import type { Json } from "../core/json.js";
import type { Commit, Entry, Store } from "../core/ports/store.js";
import { assert, assertEqual, assertRejects, type ConformanceCase, suiteOf } from "./conformance.js";

const LONG_LEASE = 600_000;

const entry = (data: Json): Entry => ({ v: 1, type: "test", scope: "", at: 0, data });
const take = (store: Store, thread: string, epoch: string, takeover = false) =>
  store.lease(thread, { epoch, ttlMs: LONG_LEASE, takeover });
const add = (
  store: Store,
  thread: string,
  epoch: string,
  position: number,
  values: Json[],
  more?: Partial<Commit>,
) => store.append(thread, { epoch, position, entries: values.map(entry), ...more });
const valuesOf = async (store: Store, thread: string, range?: { from?: number; to?: number }) =>
  (await store.read(thread, range)).map(({ data }) => data);

/** Every way to cut this text into rows falls inside a surrogate pair for one of the two offsets. */
const largeText = (offset: string, megabytes: number) => offset + "\u{1F600}".repeat(megabytes * 250_000);

/** The tests that a `Store` of your own must pass. Give each case an empty store. */
export const storeConformance: readonly ConformanceCase<Store>[] = /* @__PURE__ */ suiteOf<Store>({
  async "reads any range of what was appended"(store) {
    await take(store, "t", "a");
    await add(store, "t", "a", 0, [0, 1, 2]);
    await add(store, "t", "a", 3, [3, 4]);
    assertEqual(await store.read("t", { to: 1 }), [entry(0)]);
    for (let from = 0; from <= 6; from++) {
      for (let to = 0; to <= 6; to++) {
        assertEqual(await valuesOf(store, "t", { from, to }), [0, 1, 2, 3, 4].slice(from, to));
      }
    }
    assertEqual(await store.read("unknown"), []);
  },

  async "gives a lease to one writer at a time"(store) {
    const held = await Promise.all(["a", "b", "c"].map((epoch) => take(store, "t", epoch)));
    assertEqual(held.filter(Boolean).length, 1);
    const holder = "abc"[held.indexOf(true)] as string;
    assertEqual([await take(store, "t", holder), await store.renew("t", "d", LONG_LEASE)], [true, false]);
    await store.renew("t", holder, 0);
    assertEqual([await add(store, "t", holder, 0, [1]), await take(store, "t", "d")], [false, true]);
  },

  async "lets a lease expire unless it is renewed"(store) {
    for (const thread of ["left", "renewed"]) await store.lease(thread, { epoch: "a", ttlMs: 1 });
    await store.renew("renewed", "a", LONG_LEASE);
    await sleep(20);
    assertEqual([await take(store, "left", "b"), await take(store, "renewed", "b")], [true, false]);
  },

  async "fences a writer that was taken over, or that is at the wrong position"(store) {
    await take(store, "t", "a");
    await add(store, "t", "a", 0, [0, 1]);
    await take(store, "t", "b", true);
    const refused = [
      await add(store, "t", "a", 2, ["stale"], { status: "done", release: true }),
      await add(store, "t", "b", 1, ["overlap"], { status: "done", release: true }),
      await add(store, "t", "b", 3, ["gap"]),
      await store.renew("t", "a", 0),
    ];
    assertEqual(refused, [false, false, false, false]);
    await add(store, "t", "b", 2, [2]);
    assertEqual([await valuesOf(store, "t"), (await store.list())[0]?.status], [[0, 1, 2], "running"]);
  },

  async "stores a repeated commit once, even after the thread has moved on"(store) {
    await take(store, "t", "a");
    const commit = () => add(store, "t", "a", 0, [0], { status: "paused", release: true });
    assertEqual([await commit(), await commit(), await take(store, "t", "b")], [true, true, true]);
    await add(store, "t", "b", 1, [1], { status: "running" });
    assertEqual([await commit(), await take(store, "t", "c")], [true, false]);
    assertEqual([await valuesOf(store, "t"), (await store.list())[0]?.status], [[0, 1], "running"]);
  },

  async "lists threads by prefix and status, the latest first"(store) {
    const long = `a%${"é".repeat(200)}`;
    for (const thread of ["a%1", "ab", long, "A%"]) {
      await take(store, thread, "a");
      await add(store, thread, "a", 0, [0], { status: thread === "ab" ? "paused" : "done" });
      await sleep(5);
    }
    await take(store, "leased but empty", "a");
    const names = async (query?: object) => (await store.list(query)).map(({ thread }) => thread);
    assertEqual(await names(), ["A%", long, "ab", "a%1"]);
    assertEqual(await names({ prefix: "a%" }), [long, "a%1"]);
    assertEqual(await names({ prefix: long }), [long]);
    assertEqual(await names({ status: "paused" }), ["ab"]);
    assertEqual(await names({ offset: 1, limit: 2 }), [long, "ab"]);
  },

  async "deletes one thread, and fences its writer"(store) {
    for (const thread of ["t", "t2"]) {
      await take(store, thread, "a");
      await add(store, thread, "a", 0, [0]);
    }
    await store.delete("t");
    await store.delete("unknown");
    assertEqual([await add(store, "t", "a", 1, [1]), await valuesOf(store, "t")], [false, []]);
    assertEqual([(await store.list()).length, await valuesOf(store, "t2")], [1, [0]]);
  },

  async "keeps any text, and refuses a whole commit for what is not JSON"(store) {
    const thread = "'; DROP TABLE x; -- \u{1F600}";
    const values = ["\0 \ud800 \u2028 ' \"", 1.5e300, null, JSON.parse('{"__proto__":1,"b":2,"a":3}')];
    await take(store, thread, "a");
    await assertRejects(add(store, thread, "a", 0, [1, new Date() as never]), "not_serializable");
    await add(store, thread, "a", 0, values);
    assertEqual(JSON.stringify(await valuesOf(store, thread)), JSON.stringify(values));
  },

  async "keeps a 10 MB entry and large records"(store) {
    const texts = [largeText("", 10), largeText("x", 2)];
    await take(store, "t", "a");
    for (const [position, text] of texts.entries()) await add(store, "t", "a", position, [text]);
    const read = await valuesOf(store, "t");
    assert(read.length === 2 && read.every((text, index) => text === texts[index]), "the entries back whole");

    await store.records.write("n", [["k", largeText("", 3)]]);
    for (const text of [largeText("x", 2), "short"]) {
      await store.records.update("n", "k", () => text);
      assert((await store.records.list("n"))[0]?.[1] === text, "the record back whole");
    }
  },

  async "writes, lists and removes records by namespace"({ records }) {
    await records.write("n", Object.entries({ a1: null, a2: 0, a3: false, b: { c: [1] } }));
    await records.write("other", [["a1", 1]]);
    await records.write("n", [["a3", undefined]]);
    await assertRejects(records.write("n", Object.entries({ a2: 9, bad: Number.NaN })), "not_serializable");
    assertEqual(Object.fromEntries(await records.list("n")), { a1: null, a2: 0, b: { c: [1] } });
    assertEqual(
      (await records.list("n")).map(([key]) => key),
      ["a1", "a2", "b"],
    );
    assertEqual(await records.list("n", { prefix: "a", limit: 1 }), [["a1", null]]);
    assertEqual(await records.list("n", { prefix: "a", after: "a1" }), [["a2", 0]]);
    assertEqual([await records.get("n", "a1"), await records.get("n", "a3")].map(String), [
      "null",
      "undefined",
    ]);
  },

  async "updates a record atomically"({ records }) {
    const increment = () => records.update("n", "k", (count) => Number(count ?? 0) + 1);
    assertEqual(new Set(await Promise.all(Array.from({ length: 20 }, increment))).size, 20);
    const refuse = () => {
      throw Object.assign(new Error("no"), { code: "refused" });
    };
    await assertRejects(records.update("n", "k", refuse), "refused");
    assertEqual(await increment(), 21);
    await records.update("n", "k", () => undefined);
    assertEqual(await records.list("n"), []);
  },
});
