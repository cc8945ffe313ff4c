import { expect, test } from "vitest";
import { toJson } from "../json.js";
import { seeded } from "../random.fixture.js";
import { applyChanges, changesBetween } from "./changes.js";

/** A value like `old`, changed as a node might change it. */
function mutate(random, old, depth = 0) {
  const fresh = () => random.pick([null, 1, "x".repeat(120), [], {}, [{ a: 1 }], { b: [] }]);
  if (depth > 3 || !random.below(6)) return random.below(2) ? old : fresh();
  if (typeof old === "string") return random.pick([`${old}y`, `y${old}`]);
  if (Array.isArray(old)) return random.pick([[...old, fresh()], old.slice(1), [fresh(), ...old]]);
  if (!old || typeof old !== "object") return fresh();
  const key = random.pick(["a", "b", "7", "2", "__proto__"]);
  const value = random.below(5)
    ? mutate(random, Object.hasOwn(old, key) ? old[key] : null, depth + 1)
    : undefined;
  return random.below(5) ? { ...old, [key]: value } : { [key]: value, ...old };
}

test("changes rebuild each state exactly, one at a time or all at once, and leave earlier states alone", () => {
  for (let seed = 1; seed <= 200; seed++) {
    const random = seeded(seed);
    const start = toJson({ value: { a: [], b: {} } }, "state");
    const [history, snapshots] = [[], []];
    let state = start;
    for (let step = 0; step < 25; step++) {
      const value = mutate(random, state.value);
      const changes = changesBetween(state.value, value, ["value"]);
      history.push(...changes);
      state = applyChanges(state, changes);
      snapshots.push([state, JSON.stringify({ value })]);
    }
    for (const [earlier, text] of snapshots) expect(JSON.stringify(earlier)).toBe(text);
    expect(JSON.stringify(applyChanges(start, history))).toBe(JSON.stringify(state));
  }
});
