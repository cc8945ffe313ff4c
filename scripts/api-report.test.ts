import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeEach, expect, test } from "vitest";
import { Api } from "./api/declarations.mjs";
import { missingComments, staleFiles, writeFiles } from "./api-report.mjs";

const PACKAGE = {
  "package.json": JSON.stringify({
    name: "shop",
    exports: { ".": "./dist/index.js", "./till/open": { node: "./dist/till.js", default: "./dist/none.js" } },
  }),
  "dist/index.d.ts": `
    interface Priced { cents: number }
    /** What is sold, as <name>. */
    export interface Item extends Priced {
      /** On the label. */
      name?: string;
    }
    /** Makes one. */
    declare function make(name: string): Item;
    declare function make(): Item;
    export type Bare = string;
    export { make as item };`,
  "dist/till.d.ts": `
    import type { Item } from "./index.js";
    export type { Bare } from "./index.js";
    export declare class Till {
      #private;
      private drawer;
      /** Rings it up. */
      add(item: Item): void;
    }`,
  "dist/none.d.ts": "export {};",
};

const root = mkdtempSync(join(tmpdir(), "victor-api-"));
afterAll(() => rmSync(root, { recursive: true }));
mkdirSync(join(root, "dist"));
for (const [file, text] of Object.entries(PACKAGE)) writeFileSync(join(root, file), text);
const api = new Api(root);
beforeEach(() => writeFiles(api, root));

const pathOf = (page) => join(root, "docs/reference/api", page);
const read = (page) => readFileSync(pathOf(page), "utf8");

test("a page has each export's comment, signature and members, and links to its types", () => {
  expect(read("index.md")).toContain("| [shop/till/open](till-open.md) | `Till` |");
  expect(read("shop.md")).toContain(
    "## function item\n\nMakes one.\n\n```ts\nfunction item(name: string): Item;",
  );
  expect(read("shop.md")).toContain("function item(): Item;\n```\n\nSee [Item](#interface-item).");
  expect(read("shop.md")).toContain(
    "What is sold, as \\<name>.\n\n```ts\ninterface Item extends Priced\n```\n\n" +
      "See [Priced](other-types.md#interface-priced).\n\n- `name?: string`\\\n  On the label.\n",
  );
  expect(read("other-types.md")).toContain("## interface Priced");
  expect(read("till-open.md")).toContain(
    "conditions: `node`.\n\n```ts\nclass Till\n```\n\n" +
      "- `add(item: Item): void`\\\n  Rings it up. See [Item](shop.md#interface-item).\n",
  );
});

test("each value and type that has no comment is named once", () => {
  expect(missingComments(api, root)).toEqual([
    "Bare of shop, in index.ts",
    "Till of shop/till/open, in till.ts",
  ]);
});

test("a changed, missing or left-over page is stale until the pages are written again", () => {
  writeFileSync(pathOf("index.md"), "Old");
  rmSync(pathOf("shop.md"));
  writeFileSync(pathOf("gone.md"), "Old");
  expect(staleFiles(api, root)).toEqual(
    ["index", "shop", "gone"].map((page) => `docs/reference/api/${page}.md`),
  );
  writeFiles(api, root);
  expect(staleFiles(api, root)).toEqual([]);
});
