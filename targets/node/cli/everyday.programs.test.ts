import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { jsonLines, project } from "./cli.fixture.js";

test("mcp add, list and remove keep the rest of the file, and refuse to lose comments", async () => {
  const { victor, root, read } = await project();
  const add = (...words) => victor(["mcp", "add", ...words]);
  await add("files", "-e", "A=1", "-e", "B=x=y", "--", "npx", "-y", "a server");
  await add("docs", "https://docs.example/mcp", "--header", "Authorization: Bearer k");
  expect(JSON.parse(read("../home/mcp.json")).mcpServers).toEqual({
    files: { command: "npx", args: ["-y", "a server"], env: { A: "1", B: "x=y" } },
    docs: { url: "https://docs.example/mcp", headers: { Authorization: "Bearer k" } },
  });
  expect(statSync(join(root, "../home/mcp.json")).mode & 0o077).toBe(0);
  expect(await add("docs", "other")).toMatchObject({ code: 2, stderr: expect.stringContaining("already") });
  expect((await add("web", "localhost:8080/mcp")).stderr).toContain("looks like an address");

  await victor(["mcp", "remove", "files"]);
  expect(jsonLines((await victor(["mcp", "list", "--json"])).stdout)).toEqual([
    { name: "docs", target: "https://docs.example/mcp", enabled: true },
  ]);
  const commented = '{ // mine\n"servers": { "a": { "command": "b" } } }';
  writeFileSync(join(root, "../home/mcp.json"), commented);
  expect((await victor(["mcp", "remove", "a"])).stderr).toContain("Edit it by hand");
  expect(read("../home/mcp.json")).toBe(commented);
  expect((await victor(["mcp", "list"])).stdout).toMatch(/a +b/);
});

test("run continues the latest thread, and attaches only what its own words name within the folder", async () => {
  const { victor, model, requests, root } = await project(["One", "Two"], {
    "a.txt": "plums",
    "b.txt": "pears",
  });
  writeFileSync(join(root, "../far.png"), "far");
  expect((await victor(["run", "-c", "Hi", ...model])).stderr).toContain("no thread to continue");
  await victor(["run", "Read @a.txt, not @../far.png or @types/node", ...model], "and @b.txt");
  expect(JSON.stringify(requests[0].messages.at(-1))).toContain("plums");
  expect(JSON.stringify(requests[0].messages.at(-1))).not.toMatch(/pears|image/);
  await victor(["run", "--continue", "--image", "../far.png", "And this?"]);
  expect(JSON.stringify(requests[1].messages)).toMatch(/plums.*One.*data:image\/png;base64,ZmFy/);
});
