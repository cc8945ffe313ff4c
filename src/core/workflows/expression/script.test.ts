import { expect, test } from "vitest";
import { VictorError } from "../../errors.js";
import { toJson } from "../../json.js";
import { damagedText, roundsOf, seeded } from "../../random.fixture.js";
import { BUILTINS } from "./builtins.js";
import { parseCondition, parseTransform } from "./script.js";

const state = {
  a: 2,
  b: 3,
  no: false,
  s: "done",
  list: [1, 2, 3],
  m: { k: { n: 7 } },
  docs: [{ t: "ab", ok: true }, { t: "c" }],
};
const value = (source) => parseCondition(source).run(state, {});
const assigned = (source) => parseTransform(source).run(state, {});

test.each([
  ["a < 3 and not no", true],
  ["a >= b or m.k.n == 7", true],
  ["1 + a * b - -1", 8],
  ["(1 + a) * b % 5 / 2", 2],
  ["1 < a < 2", false],
  ["list[-1] + list[a - 2] + m['k'].n", 11],
  ["'x' if unset else 'y'", "y"],
  ["s == done and s in [open, done] and 4 not in list", true],
  ["unset.deep.er", null],
  [`'{"risk": "high"}'.risk`, "high"],
  ["'Unsafe.' == 'unsafe' and 'Spam' in ['spam', 'ham'] and 'no' is false and 'not ready' != 'ready'", true],
  ["list[1:] + list[:-2] + list[::-1]", [2, 3, 1, 3, 2, 1]],
  ["[{'t': d.t[:1]} for d in docs]", [{ t: "a" }, { t: "c" }]],
  ["len({x % 2 for x in list})", 2],
  ["{k: v.n for k, v in m.items()}", { k: 7 }],
  ["7 // 2 + -7 // 2", -1],
  ["'-'.join(sorted(' b a '.strip().split(' ')))", "a-b"],
  ["'10' > '9' and '**Yes.**' == true and '7' in [7]", true],
  ["unset == None and no == False and unset is none", true],
  ["sum(len(d.t) for d in docs)", 3],
  ["[x * 2 for x in list if x > 1]", [4, 6]],
  ["filter(docs, ok=true)", [{ t: "ab", ok: true }]],
  ["m.get('z', 0) + ctx.a + $state.b", 5],
  ["merge(list, unset, [4])", [1, 2, 3, 4]],
  ["not [] and not {}", true],
])("%s", (source, expected) => expect(value(source)).toEqual(expected));

test.each([
  ["s < 3", /"done" is not plainly a number/],
  ["'8/10' >= 7", /not plainly a number/],
  ["'5,000' > 100", /not plainly a number/],
  ["s.risk != 'high'", /is no JSON object/],
  ["'I think it is unsafe.' != 'unsafe'", /not plainly "unsafe"/],
  ["a - discont", /Expected a number, but got none/],
  ["9007199254740991 + 2", /more digits/],
  ["unset > 0", /Is a key unset/],
  ["not 'No, it is not safe'", /not plainly a yes or a no/],
  ["'Yes, go ahead' == 'yes'", /not plainly a yes or a no/],
])("%s fails, and takes no side", (source, message) => expect(() => value(source)).toThrow(message));

test("a transform's lines see each other, and leave the state as it was", () => {
  const source = `n = n + 1; a += 1  # a comment
copy = list
for x in list:
  if x == 1:
    copy.append((x, a))
  elif x == 2:
    kept = copy
  else:
    copy.append({
      "x": x,
    })
after = a`;
  expect(assigned(source)).toEqual({
    n: 1,
    a: 3,
    copy: [1, 2, 3, [1, 3], { x: 3 }],
    kept: [1, 2, 3, [1, 3]],
    after: 3,
  });
  expect(state.list).toEqual([1, 2, 3]);
});

test("prototypes are out of reach", () => {
  for (const source of ["constructor", "m.__proto__", "list.map", "m['constructor']", "get(m, 'toString')"]) {
    expect(value(source)).toBe(null);
  }
  const result = assigned("__proto__ = {'__proto__': {'x': 1}}");
  expect(JSON.stringify(result)).toBe('{"__proto__":{"__proto__":{"x":1}}}');
  expect(result.x).toBeUndefined();
});

test("a promise does not pass for true", () => {
  expect(() => parseCondition("safe(a)").run(state, { safe: async () => false })).toThrow(/async/);
});

test("depth and work are bounded", () => {
  for (const unit of ["(", "not ", "-", "[", "1 if a else "]) {
    expect(() => value(`${unit.repeat(1000)}1`)).toThrow(/nested over 40/);
  }
  expect(value(`1${"+1".repeat(9000)}`)).toBe(9001);
  const loop = `for i in [${"0,".repeat(60)}]:\n  `;
  expect(() => assigned(`${loop}s = s + s`)).toThrow(/too much work/);
  expect(() => assigned(`${loop}list = [list, list]`)).toThrow(/too much work/);
});

test("random text gives JSON or one of our errors", () => {
  const words =
    `a s list m docs ctx constructor __proto__ prototype 0 1.5 'k' '__proto__' none . . [ ] ( ) { } , : + - * / % == < in not and or if else for len( get( merge( str( max( filter( =`.split(
      " ",
    );
  const random = seeded(1);
  let evaluated = 0;
  for (let round = 0; round < roundsOf(6000); round++) {
    const source = Array.from({ length: 1 + random.below(7) }, () => random.pick(words)).join(" ");
    try {
      const script = parseTransform(`x = ${source}`);
      if (![...script.calls].every((name) => Object.hasOwn(BUILTINS, name))) continue;
      const result = script.run(state, {});
      expect(JSON.parse(JSON.stringify(result))).toEqual(Object.is(result.x, -0) ? { x: 0 } : result);
      evaluated++;
    } catch (error) {
      if (!(error instanceof VictorError)) throw new Error(source, { cause: error });
    }
  }
  expect(evaluated).toBeGreaterThan(200);
});

test("a damaged script gives JSON or one of our errors", () => {
  const script = `x = [d.t + 'é' for d in docs if d.ok]\nfor i in list:\n  if i % 2 == 1 and not no:\n    a += m['k'].n / i\ny = {'n': len(s)} if a > b else none`;
  expect(parseTransform(script).run(state, {})).toMatchObject({ x: ["abé"], y: { n: 4 } });
  const random = seeded(2);
  for (let round = 0; round < roundsOf(2000); round++) {
    const source = damagedText(script, random);
    try {
      const { calls, run } = parseTransform(source);
      if ([...calls].every((name) => Object.hasOwn(BUILTINS, name))) toJson(run(state, {}), "result");
    } catch (error) {
      if (!["invalid_workflow", "expression_failed"].includes(error.code))
        throw new Error(source, { cause: error });
    }
  }
});
