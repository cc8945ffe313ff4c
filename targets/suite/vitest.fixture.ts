// What `vitest` stands for in a bundle that runs in another runtime: its real `expect`, and a small runner.
import {
  ASYMMETRIC_MATCHERS_OBJECT,
  chai,
  GLOBAL_EXPECT,
  getState,
  JestAsymmetricMatchers,
  JestChaiExpect,
  JestExtend,
  setState,
} from "@vitest/expect";

const TIMEOUT_MS = 240_000;

for (const plugin of [JestExtend, JestChaiExpect, JestAsymmetricMatchers]) chai.use(plugin);

export const expect = Object.assign(
  (value, message) => chai.expect(value, message),
  chai.expect,
  globalThis[ASYMMETRIC_MATCHERS_OBJECT],
  { getState: () => getState(expect) },
);
globalThis[GLOBAL_EXPECT] = expect;
setState({}, expect);

const groups: string[] = [];
const declared: { name: string; run(): unknown }[] = [];

/** Adds `each`, which fills a name's `%s` marks from the row. */
function withEach(declare) {
  const each = (rows) => (name, body) => {
    for (const row of rows) {
      const args = Array.isArray(row) ? row : [row];
      const unused = [...args];
      const title = name.replace(/%[sdijo]/g, (mark) =>
        (mark === "%j" ? JSON.stringify : String)(unused.shift()),
      );
      declare(title, () => body(...args));
    }
  };
  return Object.assign(declare, { each });
}

export const test = withEach((name, run) => declared.push({ name: [...groups, name].join(" > "), run }));

export const describe = withEach((name, body) => {
  groups.push(name);
  body();
  groups.pop();
});

export interface TestResult {
  name: string;
  /** Absent if it passed. */
  error?: string;
}

function describeFailure(error): string {
  const { actual, expected, stack } = error ?? {};
  return [error, JSON.stringify({ actual, expected }).slice(0, 2000), stack].join("\n");
}

/** Runs the tests that were declared since the last call, one at a time. */
export async function runDeclared(): Promise<TestResult[]> {
  const results: TestResult[] = [];
  for (const { name, run } of declared.splice(0)) {
    let timer;
    let fail;
    const onUnhandled = (event) => {
      event.preventDefault();
      fail(event.reason);
    };
    try {
      await new Promise((resolve, reject) => {
        fail = reject;
        timer = setTimeout(() => reject(new Error(`No end after ${TIMEOUT_MS} ms.`)), TIMEOUT_MS);
        globalThis.addEventListener?.("unhandledrejection", onUnhandled);
        Promise.resolve().then(run).then(resolve, reject);
      });
      results.push({ name });
    } catch (error) {
      results.push({ name, error: describeFailure(error) });
    }
    clearTimeout(timer);
    globalThis.removeEventListener?.("unhandledrejection", onUnhandled);
  }
  return results;
}
