import { expect, test } from "vitest";
import { toolsOn } from "../tools.fixture.js";

const PROJECT = {
  "tsconfig.json": '{ "compilerOptions": { "strict": true, "lib": ["es5"], "types": [] } }',
  "my lib/tide.ts":
    '\ufeff// height in m\r\nconst é = "😀"; export function height(a: number) {\r\n  return a * 2 + é.length;\r\n}\r\n',
  "main.ts":
    'import { height } from "./my lib/tide";\nconst other = { height: 1 };\nexport const text: string = height(other.height);\n',
};

test("the real TypeScript server answers from inside the sandbox", async () => {
  const { call } = toolsOn(PROJECT, { sandbox: true });
  expect(await call("inspect_code", { ask: "errors", path: "main.ts" })).toBe(
    "main.ts:3: error: Type 'number' is not assignable to type 'string'.",
  );
  expect(
    await call("inspect_code", { ask: "definition", path: "main.ts", symbol: "height", line: 3 }),
  ).toMatch(/^my lib\/tide\.ts:2: /);
  expect(await call("inspect_code", { ask: "type", path: "main.ts", symbol: "other" })).toContain(
    "height: number",
  );
});

test("a rename reaches every file and nothing that only has the same name, and can be undone", async () => {
  const { call, read } = toolsOn(PROJECT, { sandbox: true });
  await call("refactor", { action: "rename", path: "my lib/tide.ts", symbol: "height", new_name: "level" });
  expect(read("my lib/tide.ts")).toBe(PROJECT["my lib/tide.ts"].replace("function height", "function level"));
  expect(read("main.ts")).toBe(
    PROJECT["main.ts"].replace("{ height } from", "{ level } from").replace("= height(", "= level("),
  );
  await call("undo_changes");
  expect(read("main.ts")).toBe(PROJECT["main.ts"]);

  await call("refactor", { action: "extract_function", path: "my lib/tide.ts", symbol: "a * 2" });
  expect(read("my lib/tide.ts")).toMatch(
    /return newFunction\(a\) \+ é.*function newFunction\(a: number\) \{\r\n/s,
  );
});

test("a server that does not start says so", async () => {
  const { call } = toolsOn(PROJECT, {
    languageServers: [{ command: ["no-such-server"], languages: { ts: "typescript" } }],
  });
  expect(await call("inspect_code", { ask: "errors", path: "main.ts" })).toMatch(
    /^error: no-such-server ended with 127/,
  );
  expect(await call("inspect_code", { ask: "errors", path: "tsconfig.json" })).toMatch(
    /No language server is set up for .json/,
  );
});
