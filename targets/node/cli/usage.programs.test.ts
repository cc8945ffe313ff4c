import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { jsonLines, MAIN, project } from "./cli.fixture.js";
import { dispatch } from "./dispatch.js";

test("help and version print, and leave nothing behind", async () => {
  const { victor, root } = await project();
  expect((await victor(["--version"])).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  expect((await victor(["--help"])).stdout).toMatch(/run .*chat .*sessions list .*models .*pull .*doctor /s);
  expect((await victor(["help", "sessions", "resume"])).stdout).toMatch(/resume <thread>.*--takeover/s);
  expect(await victor(["sessions", "list"])).toMatchObject({ code: 0, stdout: "" });
  expect(readdirSync(root)).toEqual([]);
});

test.each([
  ["run", /no prompt/],
  ["run go --model qwen3:4b", /names no provider/],
  ["run go --preset huge", /no preset "huge"/],
  ["run go --max-steps 0", /whole number/],
])("victor %s is bad usage", async (line, message) => {
  const { victor, url } = await project();
  const result = await victor(line.split(" "), "", { VICTOR_BASE_URL: url });
  expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
});

test.each([
  ["run go --nope", /Unknown option '--nope'/],
  ["sesions list", /Did you mean "victor sessions"/],
  ["sessions drop t", /no command "sessions drop"/],
  ["sessions show", /needs <thread>/],
  ["sessions delete a b", /does not take "b"/],
  ["pull --yes", /no flag --yes/],
])("victor %s is refused before any command runs", async (line, message) => {
  await expect(dispatch(line.split(" "))).rejects.toThrow(message);
});

test("models and doctor report on the server that is named", async () => {
  const { victor, url } = await project();
  const models = jsonLines((await victor(["models", "--json", "--base-url", url])).stdout);
  expect(models[0]).toMatchObject({ model: "openai-compatible:mock:1b", baseURL: url });
  expect(models).toContainEqual(
    expect.objectContaining({ model: "embedded:smollm2-1.7b", downloaded: false }),
  );

  const well = await victor(["doctor", "--base-url", url]);
  expect(well).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("would use openai-compatible:mock:1b"),
  });
  const ill = await victor(["doctor", "--base-url", `${url}/nothing`]);
  expect(ill).toMatchObject({ code: 1, stdout: expect.stringContaining("✗ servers") });
});

test.runIf(existsSync("/dev/full"))("output that cannot be written is a failure", () => {
  const { status, stderr } = spawnSync(
    "sh",
    ["-c", '"$0" "$1" --version >/dev/full', process.execPath, MAIN],
    {
      env: { VICTOR_HOME: "/dev/null" },
    },
  );
  expect([status, `${stderr}`]).toEqual([1, expect.stringContaining("ENOSPC")]);
});
