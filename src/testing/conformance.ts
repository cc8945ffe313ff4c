import { messageOf } from "../core/errors.js";
import { canonicalJson } from "../core/json.js";

/**
 * One test of a conformance suite, which checks a `Store`, `Files` or `Shell` of your own. It works with any
 * test runner: give `run` a fresh subject, and it throws on failure.
 */
export interface ConformanceCase<Subject> {
  readonly name: string;
  run(subject: Subject): Promise<void>;
}

/** A suite from its cases by name. */
export function suiteOf<Subject>(
  cases: Record<string, (subject: Subject) => Promise<void>>,
): readonly ConformanceCase<Subject>[] {
  return Object.entries(cases).map(([name, run]) => ({ name, run }));
}

export function assert(condition: unknown, expectation: string): asserts condition {
  if (!condition) throw new Error(`Expected ${expectation}.`);
}

/** Compares as JSON, whatever the order of keys. */
export function assertEqual(actual: unknown, expected: unknown): void {
  const [got, wanted] = [canonicalJson(actual), canonicalJson(expected)];
  assert(got === wanted, `${wanted?.slice(0, 500)}, but got ${got?.slice(0, 500)}`);
}

export async function assertRejects(work: Promise<unknown>, code: string): Promise<void> {
  const outcome = await work.then(
    () => "no error",
    (error) => (error?.code === code ? undefined : `${error?.code}: ${messageOf(error)}`),
  );
  assert(outcome === undefined, `the error ${code}, but got ${outcome}`);
}
