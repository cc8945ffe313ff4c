import { expect, test } from "vitest";
import { roundsOf, seeded } from "../../../core/random.fixture.js";
import { headOf, mergeFamily, placeOf, threadOf } from "./family.js";
import { extended, hashAt } from "./trail.js";

function lineOf(word) {
  const trail = extended(
    "",
    [...word].map((data) => ({ v: 1, type: "test", scope: "", at: 0, data })),
  );
  return { trail, length: word.length, hash: hashAt(trail, word.length), holder: [0, word] };
}

test("a merge keeps every line that no deletion covers, under names that differ, whatever the order", () => {
  for (let seed = 1; seed <= roundsOf(300); seed++) {
    const { below, pick } = seeded(seed);
    const words = (most) =>
      Array.from({ length: below(most) }, () =>
        Array.from({ length: 1 + below(5) }, () => pick("ab")).join(""),
      );
    const [living, dead] = [words(7), words(3)];
    const [lines, deleted] = [living.map(lineOf), dead.map((word) => ({ trail: lineOf(word).trail }))];
    const merged = mergeFamily(lines, deleted);

    const wanted = living.filter(
      (word) =>
        ![...dead, ...living.filter((other) => other !== word)].some((other) => other.startsWith(word)),
    );
    expect(merged.lines.map(({ holder }) => holder[1]).sort()).toEqual([...new Set(wanted)].sort());
    expect(new Set(merged.lines.map(({ branch }) => branch)).size).toBe(merged.lines.length);
    expect(headOf(mergeFamily(lines.toReversed(), deleted.toReversed()))).toEqual(headOf(merged));
    expect(headOf(mergeFamily([...merged.lines, ...lines], merged.deleted))).toEqual(headOf(merged));
    for (const { branch, trail } of merged.lines)
      expect(placeOf(threadOf("t", branch), trail)).toEqual({ root: "t", branch });
  }
});

test("an id that only looks like a branch's is a thread of its own, and a branch of the longest id is an id", () => {
  expect(placeOf("t~0-abcdefgh", lineOf("a").trail)).toEqual({ root: "t~0-abcdefgh" });
  expect(threadOf("x".repeat(512), "123456789012-abcdefgh").length).toBeLessThanOrEqual(512);
});
