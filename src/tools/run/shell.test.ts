import { expect, test } from "vitest";
import { toolsOn } from "../tools.fixture.js";

test("shell reports output, failure and a time limit", async () => {
  const { call } = toolsOn({ a: "text\n" });
  expect(await call("shell", { command: "cat a" })).toBe("text");
  expect(await call("shell", { command: "true" })).toBe("[Done, with no output.]");
  expect(await call("shell", { command: "echo bad >&2; exit 2" })).toBe("error: Exit code 2.\nbad");
  expect(await toolsOn({}, { timeoutMs: 50 }).call("shell", { command: "sleep 30" })).toBe(
    "error: Stopped after 0.05 s.",
  );
});

test("shell keeps both ends of a long output, and says how to get the rest", async () => {
  const shown = await toolsOn().call("shell", { command: "seq 100000" });
  expect(shown).toMatch(/^1\n2\n.*\[584895 characters left out\].*\n100000\n\[To see the rest/s);
  expect(shown.length).toBeLessThan(4200);
});
