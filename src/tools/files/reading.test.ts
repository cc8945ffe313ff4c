import { symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Agent, memoryStore, storeFiles } from "../../index.js";
import { scriptedModel } from "../../testing/index.js";
import { presets } from "../index.js";
import { toolsOn } from "../tools.fixture.js";

const numbered = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}`);

describe("read_file", () => {
  test("gives the same text whatever the line endings and mark", async () => {
    const { call } = toolsOn({ lf: "a\nb\n", crlf: "\ufeffa\r\nb\r\n", cr: "a\rb", empty: "" });
    for (const path of ["lf", "crlf", "cr"]) expect(await call("read_file", { path })).toBe("a\nb");
    expect(await call("read_file", { path: "empty" })).toBe("[The file is empty.]");
  });

  test("reads a range", async () => {
    const { call } = toolsOn({ a: numbered(5).join("\n") });
    expect(await call("read_file", { path: "a", start_line: 2, end_line: 3 })).toBe(
      "line 2\nline 3\n[Lines 2-3 of 5. For more, use start_line 4.]",
    );
    expect(await call("read_file", { path: "a", start_line: 0, end_line: -1 })).toBe(numbered(5).join("\n"));
    expect(await call("read_file", { path: "a", start_line: 9 })).toMatch(/^error: .*has lines 1-5/);
  });

  test("following its notes gives every line once", async () => {
    const { call } = toolsOn({ a: numbered(300).join("\n") }, { maxOutputChars: 500 });
    const lines = [];
    for (let start_line = 1; start_line; ) {
      const page = await call("read_file", { path: "a", start_line });
      expect(page.length).toBeLessThan(600);
      lines.push(...page.split("\n").slice(0, -1));
      start_line = Number(/start_line (\d+)/.exec(page)?.[1]);
    }
    expect(lines).toEqual(numbered(300));
  });

  test("says what is wrong with a long line, a binary, a huge file and a folder", async () => {
    const { call, root } = toolsOn({
      long: `x${"🙂".repeat(9000)}`,
      bin: Uint8Array.of(1, 0),
      "dir/huge": "",
    });
    truncateSync(join(root, "dir/huge"), 3e9);
    expect(await call("read_file", { path: "long" })).toMatch(/^x(🙂){1999}\n\[Line 1 is cut/u);
    expect(await call("read_file", { path: "bin" })).toMatch(/^error: .*binary/);
    expect(await call("read_file", { path: "dir/huge" })).toMatch(/^error: .*3000 MB, and the limit is 16/);
    expect(await call("read_file", { path: "dir" })).toMatch(/^error: .*Use list_files/);
  });

  test.each([
    ["config.json", "src/app/config.json"],
    ["/home/user/readme.md", "README.md"],
    ["notes.txt", "docs/notes.md"],
    ["src\\app\\mian.ts", "src/app/main.ts"],
  ])("for %s it suggests %s first", async (path, nearest) => {
    const names = [
      "src/app/config.json",
      "src/app/main.ts",
      "README.md",
      "docs/notes.md",
      "package.json",
      "a.txt",
    ];
    const { call } = toolsOn(Object.fromEntries(names.map((name) => [name, ""])));
    expect(await call("read_file", { path })).toContain(`Nearest paths: ${nearest},`);
  });
});

describe("list_files", () => {
  const tree = {
    ".gitignore": "\ufeff*.log\r\n/build/\r\n",
    ".git/HEAD": "",
    ".victor/project.db": "",
    "a.log": "",
    "build/out.js": "",
    "src/.gitignore": "!keep.log\nlocal",
    "src/build/a.ts": "",
    "src/drop.log": "",
    "src/keep.log": "",
    "src/local": "",
    "src/node_modules/x/a.js": "",
  };

  test("leaves out what git would, and does not follow a link in a circle", async () => {
    const { call, root } = toolsOn(tree);
    symlinkSync(".", join(root, "self"));
    const inSrc = "src/.gitignore\nsrc/build/\nsrc/keep.log\nsrc/build/a.ts";
    expect(await call("list_files")).toBe(`.gitignore\nself/\nsrc/\n${inSrc}`);
    expect(await call("list_files", { path: "./src/" })).toBe(inSrc);
    expect(await call("list_files", { path: "build" })).toBe("build/out.js");
  });

  test("following its notes gives every path once", async () => {
    const names = numbered(150).sort();
    const { call } = toolsOn(Object.fromEntries(names.map((name) => [name, ""])), { maxOutputChars: 500 });
    const paths = [];
    for (let offset = 0; offset >= 0; ) {
      const page = await call("list_files", { offset });
      paths.push(...page.split("\n").filter((line) => !line.startsWith("[")));
      offset = Number(/offset (\d+)/.exec(page)?.[1]);
    }
    expect(paths).toEqual(names);
  });
});

describe("search", () => {
  test("finds text in any case, and in names, but not in ignored or binary files", async () => {
    const { call } = toolsOn({
      ".gitignore": "dist",
      "a.ts": "one\r\n  const Port = f(80);\r\n",
      bin: "port\0",
      "dist/a.js": "port",
      "node_modules/a.js": "port",
      "src/ports.ts": "",
    });
    const hit = "a.ts:2: const Port = f(80);";
    expect(await call("search", { query: "port" })).toBe(`${hit}\nsrc/ports.ts: [the file name matches]`);
    expect(await call("search", { query: "f(80", path: "a.ts" })).toBe(hit);
    expect(await call("search", { query: "\\d+\\);$", regex: true })).toBe(hit);
    expect(await call("search", { query: "one|two" })).toBe("No matches. For a pattern, set regex.");
    expect(await call("search", { query: "(", regex: true })).toMatch(/^error: .*RE2/);
  });

  test("a regex that would backtrack for years returns", async () => {
    const { call } = toolsOn({ file: `${"a".repeat(5000)}!` });
    expect(await call("search", { query: "^(a+)+$", regex: true })).toBe("No matches.");
  });

  test("bounds its output, and shows the part of a long line that matches", async () => {
    const contents = {
      many: numbered(5000).join("\n"),
      long: `${"x".repeat(9000)}needle${"x".repeat(9000)}`,
    };
    const { call } = toolsOn(contents);
    const many = await call("search", { query: "line" });
    expect(many.length).toBeLessThan(4100);
    expect(many).toMatch(/more matches/);
    expect(await call("search", { query: "needle" })).toMatch(/^long:1: …x{50}needlex{144}…$/);
  });
});

test("a read fills a quarter of the model's window, and no less than 4,000 characters", async () => {
  const files = storeFiles(memoryStore());
  await files.write("long.txt", "some text\n".repeat(10_000));
  const sizeWith = async (contextWindow) => {
    const script = [{ calls: [{ name: "read_file", args: { path: "long.txt" } }] }, "Done."];
    const model = Object.assign(scriptedModel(script), { contextWindow });
    await new Agent({ model, tools: presets.minimal({ files }) }).run("Read it");
    return Math.round(model.requests[1].messages.at(-1).parts[0].text.length / 1000);
  };
  expect([await sizeWith(undefined), await sizeWith(32_000), await sizeWith(1e6)]).toEqual([4, 32, 50]);
});
