import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { toolsOn } from "../tools.fixture.js";

/** Each defines `tideHeight`, with a comment and two branches, and calls it from `report`. */
const SOURCES = {
  "a.ts":
    "/** Doc. */\nexport function tideHeight(a: number) {\n  return a > 1 && a < 5 ? 1 : 0;\n}\nexport const report = () => tideHeight(1);\n",
  "a.jsx":
    "// Doc.\nfunction tideHeight(a) { if (a) return <b/>; while (a) a--; }\nfunction report() { tideHeight(); }\n",
  "a.py":
    'def tideHeight(a):\n    """Doc."""\n    if a or 1:\n        return 1\n\ndef report():\n    tideHeight(1)\n',
  "a.go":
    "package a\n// Doc.\nfunc tideHeight(a bool) { if a && a { } }\nfunc report() { tideHeight(true) }\n",
  "a.rs":
    "/// Doc.\n#[inline]\nfn tideHeight(a: bool) { if a || a { } }\nfn report() { tideHeight(true); }\n",
  "A.java":
    "class A {\n/** Doc. */\nvoid tideHeight(boolean a) { if (a && a) {} }\nvoid report() { tideHeight(true); }\n}\n",
  "a.c": "/* Doc. */\nint *tideHeight(int a) { if (a && a) {} }\nvoid report() { tideHeight(1); }\n",
  "a.rb": "# Doc.\ndef tideHeight(a)\n  if a && a\n    1\n  end\nend\ndef report\n  tideHeight(1)\nend\n",
  "a.cs":
    "class A {\n/// Doc.\nvoid tideHeight(bool a) { if (a && a) {} }\nvoid report() { tideHeight(true); }\n}\n",
  "a.php":
    "<?php\n/** Doc. */\nfunction tideHeight($a) { if ($a && $a) {} }\nfunction report() { tideHeight(1); }\n",
};

test.each(Object.entries(SOURCES))("%s is understood", async (path, text) => {
  const { call } = toolsOn({ [path]: text });
  expect(await call("find_symbol", { name: "tideHeight" })).toMatch(
    /^Defined at \S+: .*tideHeight.*\nUsed at \S+ in (A\.)?report$/,
  );
  expect(await call("analyze_code", { report: "complexity" })).toMatch(/^2 functions.*\n3 (A\.)?tideHeight/);
  const docs = await call("analyze_code", { report: "docs" });
  expect(docs).toContain("report");
  expect(docs).not.toContain("tideHeight");
});

test("the map keeps what is used most, and follows a change", async () => {
  const unused = Array.from({ length: 60 }, (_, n) => `export function unusedHelper${n}() {}`).join("\n");
  const contents = {
    "a.ts": unused,
    "z.ts": "export function coreThing() {}",
    "b.ts": "function middle() { coreThing(); }",
    "c.ts": "function top() { middle(); }",
  };
  const { call, root } = toolsOn(contents, { maxOutputChars: 500 });
  expect(await call("repo_map")).toMatch(/z\.ts\n 1: function coreThing.*\n\[\d+ less used/);
  expect(await call("find_symbol", { name: "coreThing", depth: 2 })).toContain(
    "Through middle at c.ts:1 in top",
  );
  expect(await call("find_symbol", { name: "coreThnig" })).toMatch(/Nearest names: coreThing/);
  writeFileSync(join(root, "z.ts"), "function (");
  expect(await call("analyze_code", { report: "syntax" })).toBe("3 of 4 files parse.\nNot: z.ts");
});

test("claims are checked against the files", async () => {
  const { call } = toolsOn({ "a.js": "\n\n\n\n\nconst port =\r\n  8080;" });
  const quote = "const port = 8080";
  const claims = [
    { path: "a.js", quote, line: 5 },
    { path: "a.js", quote, line: 1 },
    { path: ".", quote: "eval(", absent: true },
    { path: "b.js", quote, absent: true },
    { path: "b.js", absent: true },
  ];
  expect((await call("verify_claims", { claims })).match(/^\d\. \w+/gm)).toEqual([
    "1. True",
    "2. False",
    "3. True",
    "4. False",
    "5. True",
  ]);
});

test("the scan names a secret's place and not the secret", async () => {
  const key = `AKIA${"Q7".repeat(8)}`;
  const { call } = toolsOn({
    "a.py": `key = "${key}"\nhashlib.md5(x)\nrun(line, shell=True)\nast.literal_eval(x)\n`,
  });
  const found = await call("scan_security");
  expect(found.match(/^\w+: a\.py:\d/gm)).toEqual(["high: a.py:1", "high: a.py:3", "low: a.py:2"]);
  expect(found).not.toContain(key);
  expect(await call("scan_security", { severity: "high" })).toMatch(/^2 findings/);
});

test("a pipeline's jobs and coverage are summarised", async () => {
  const { call } = toolsOn({
    ".github/workflows/ci.yml":
      "on: [push]\njobs:\n  test:\n    needs: build\n    steps:\n      - uses: a/b@v1\n      - run: npm test\n",
    ".gitlab-ci.yml": "a: [",
    "coverage/lcov.info":
      "SF:a.js\r\nDA:1,3\r\nDA:2,0\r\nend_of_record\r\nSF:b.js\r\nDA:1,1\r\nend_of_record\r\n",
  });
  const shown = await call("inspect_pipeline");
  expect(shown).toContain("66% of 3 lines are covered.\n 50% a.js");
  expect(shown).toContain("ci.yml, on push\n test, after build\n  - a/b@v1\n  - npm test");
  expect(shown).toContain(".gitlab-ci.yml is not valid");
});

test("the scan finds passwords in settings, and keys far into a line", async () => {
  const { call } = toolsOn({
    "a.py": 'SECRET_KEY = "made-up-value"\npassword = settings.password\n',
    "b.json": '{ "password": "made-up-value" }',
    "c.yml": "DB_PASSWORD: made-up-value\nPASSWORD: $FROM_OUTSIDE\n",
    ".env": "DB_PASSWORD=made-up-value",
    "d.js": `${"x;".repeat(2000)}"ghp_${"a".repeat(36)}"`,
  });
  const places = (await call("scan_security")).match(/[\w.]+:\d/g);
  expect(places.sort()).toEqual([".env:1", "a.py:1", "b.json:1", "c.yml:1", "d.js:1"]);
});
