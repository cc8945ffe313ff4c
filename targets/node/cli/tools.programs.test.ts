import { expect, test } from "vitest";
import { calls, jsonLines, project } from "./cli.fixture.js";

test("victor tools lists a preset, and airgapped has no shell without a sandbox", async () => {
  const { victor } = await project();
  const listed = jsonLines(
    (await victor(["tools", "--preset", "airgapped", "--sandbox", "off", "--json"])).stdout,
  );
  expect(listed[0]).toMatchObject({
    name: "read_file",
    category: "files",
    effects: ["read"],
    parameters: { type: "object" },
  });
  expect(listed.flatMap(({ effects }) => effects).filter((effect) => /exec|network/.test(effect))).toEqual(
    [],
  );
  expect((await victor(["tools"])).stdout).toMatch(/^shell +run +read write exec +Run a shell/m);
});

test("victor undo takes back the latest turn", async () => {
  const { victor, model, read } = await project(
    [calls("write_file", { path: "a", content: "new" }), "Done"],
    { a: "old" },
  );
  await victor(["run", ...model, "--yes", "go"]);
  expect(read("a")).toBe("new");
  expect(await victor(["undo"])).toMatchObject({ code: 0, stdout: "Restored a\n" });
  expect(read("a")).toBe("old");
});

test("an airgapped run uses no remote model and downloads nothing", async () => {
  const { victor, url, requests } = await project(["Hi"]);
  const run = (...args) =>
    victor(["run", "--preset", "airgapped", ...args, "go"], "", {
      HF_ENDPOINT: url,
      npm_config_registry: url,
    });
  // The test's own server, under a name that is not loopback's.
  const elsewhere = [
    "--model",
    "openai-compatible:m",
    "--base-url",
    url.replace("127.0.0.1", "[::ffff:7f00:1]"),
  ];
  expect((await run(...elsewhere)).stderr).toMatch(/does not reach .*--allow-host/);
  expect((await run("--model", "ollama:big-cloud", "--base-url", url)).stderr).toMatch(
    /does not use ollama:big-cloud/,
  );
  expect((await run("--model", "embedded:smollm2-360m")).stderr).toMatch(
    /nothing is downloaded while offline/,
  );
  expect(requests).toEqual([]);
  expect(await run(...elsewhere, "--allow-host", "[::ffff:7f00:1]")).toMatchObject({
    code: 0,
    stdout: "Hi\n",
  });
});
