import { expect, test } from "vitest";
import { toolsOn } from "../tools.fixture.js";

test("code gets its files, may await, and sees nothing of the host", async () => {
  const { call } = toolsOn({ "n.csv": "1,2,3" });
  const code =
    'console.log("a", { b: 1n }); await null; files["n.csv"].split(",").reduce((a, b) => a + +b, 0)';
  expect(await call("run_code", { code, paths: ["n.csv"] })).toBe('a {"b":"1"}\n6');
  const probe =
    '[typeof fetch, typeof process, typeof require, console.log.constructor("return typeof process")()].join()';
  expect(await call("run_code", { code: probe })).toBe("undefined,undefined,undefined,undefined");
  expect(await call("run_code", { code: 'console.log("so far");\nnull.x' })).toMatch(
    /^error: so far\nTypeError: .* \(line 2\)$/,
  );
  expect(await call("run_code", { code: "await new Promise(() => {})" })).toMatch(/never happens/);
});

test.each([
  "for (;;) {}",
  "for (;;) await null",
  "for (;;) try { for (;;) {} } catch {}",
  '/^(a+)+$/.test("a".repeat(60) + "!")',
])("%s is stopped in time", async (code) => {
  expect(await toolsOn({}, { codeLimits: { timeoutMs: 200 } }).call("run_code", { code })).toBe(
    "error: Stopped at its limit of 0.2 s.",
  );
});

test("memory and the stack are bounded, and the next call is unharmed", async () => {
  const { call } = toolsOn({}, { codeLimits: { megabytes: 16, timeoutMs: 50_000 } });
  for (const code of ["const a = []; for (;;) a.push({ a })", "new Uint8Array(1e8).length"])
    expect(await call("run_code", { code })).toBe("error: Stopped at its limit of 16 MB.");
  expect(await call("run_code", { code: "(function f() { f(); })()" })).toMatch(/^error: .*stack/);
  expect(await call("run_code", { code: "1 + 1" })).toBe("2");
});
