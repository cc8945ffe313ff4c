import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { calls, jsonLines, project } from "../cli.fixture.js";

const SECRET = { VICTOR_PASSPHRASE: "seven otters" };
const threadsOf = async ({ victor }, flags = [], env = {}) =>
  (await victor(["sessions", "list", "--json", ...flags], "", env)).stdout.match(/(?<="thread":")[^"]+/g) ??
  [];
const bytesIn = (folder) =>
  readdirSync(folder)
    .map((name) => readFileSync(join(folder, name), "latin1"))
    .join();

test("two projects sync encrypted through `victor serve --sync`, and hand a paused thread over", async () => {
  const server = await project();
  const { address, token } = await server.listen("serve", "--sync");
  const [laptop, desk] = [
    await project([calls("write_file", { path: "a.txt", content: "secret words" })]),
    await project(["Done."]),
  ];
  const env = { ...SECRET, VICTOR_TOKEN: token };
  expect(
    (await laptop.victor(["run", "Write the secret", "-t", "t", "--harness", "off", ...laptop.model])).code,
  ).toBe(3);
  expect(await laptop.victor(["sync", address], "", SECRET)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("unauthorized"),
  });
  expect(await laptop.victor(["sync", address], "", env)).toMatchObject({
    code: 0,
    stdout: "Sent 1, received 0.\n",
    stderr: "",
  });

  const mistyped = await desk.victor(["sync", address], "", { ...env, VICTOR_PASSPHRASE: "seven others" });
  expect(mistyped).toMatchObject({ code: 1, stderr: expect.stringContaining("wrong_key") });
  expect(
    jsonLines((await desk.victor(["sync", address, "--device", "Desk", "--json"], "", env)).stdout),
  ).toMatchObject([{ received: 1 }]);
  const resume = () =>
    desk.victor(["sessions", "resume", "t", "--approve", "--harness", "off", ...desk.model], "", env);
  expect(await resume()).toMatchObject({ code: 1, stderr: expect.stringContaining("sessions hand-over") });

  await laptop.victor(["sync", address], "", env);
  expect((await laptop.victor(["devices"])).stdout).toMatch(/Desk\n/);
  expect((await laptop.victor(["sessions", "hand-over", "t", "desk"])).code).toBe(0);
  for (const { victor } of [laptop, desk]) await victor(["sync", address], "", env);
  expect([(await resume()).code, desk.read("a.txt")]).toEqual([0, "secret words"]);
  for (const { root } of [server, desk]) expect(bytesIn(join(root, ".victor"))).not.toContain("secret");
  expect((await desk.victor(["sessions", "delete", "t"], "", env)).code).toBe(0);
});

test("--live keeps two databases in step until Ctrl-C", async () => {
  const own = await project(["Hi."]);
  const { child, ended } = own.start(["sync", "other.db", "--live"]);
  await once(child.stderr, "data");
  await own.victor(["run", "Hello", "-t", "t", ...own.model]);
  await vi.waitUntil(async () => (await threadsOf(own, ["--db", "other.db"])).length, 60_000);
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 130, stdout: expect.stringContaining("Sent 1") });
  expect((await own.victor(["sync", "localhost:8765"])).code).toBe(2);
});

test("a backup restores whole, and one that is cut leaves no file", async () => {
  const own = await project(["Hi."]);
  const { victor, root } = own;
  expect((await victor(["backup", "a.backup"])).code).toBe(2);
  await victor(["run", "Hello", "-t", "t", ...own.model]);
  expect(await victor(["backup", "a.backup"])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("1 thread "),
  });
  const text = own.read("a.backup");
  expect([statSync(join(root, "a.backup")).mode & 0o777, (await victor(["backup"])).stdout]).toEqual([
    0o600,
    text,
  ]);
  for (const args of [
    ["backup", "a.backup"],
    ["restore", "a.backup"],
    ["restore", "none"],
  ])
    expect((await victor(args)).code).toBe(2);

  writeFileSync(join(root, "cut.backup"), text.slice(0, -90));
  expect(await victor(["restore", "cut.backup", "--db", "new.db"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("invalid_backup"),
  });
  expect(readdirSync(root).filter((name) => name.startsWith("new"))).toEqual([]);
  expect((await victor(["restore", "--db", "new.db"], text)).code).toBe(0);
  expect(await threadsOf(own, ["--db", "new.db"])).toEqual(["t"]);
});

test("VICTOR_PASSPHRASE encrypts a restored database, which needs it from then on, until it is changed", async () => {
  const own = await project(["Hi."]);
  const [{ victor }, db] = [own, ["--db", "locked/a.db"]];
  await victor(["run", "My secret", "-t", "t", ...own.model]);
  expect((await victor(["sessions", "list"], "", SECRET)).stderr).toContain("stays in the clear");
  await victor(["restore", ...db], (await victor(["backup"])).stdout, SECRET);
  expect([existsSync(join(own.root, db[1])), bytesIn(join(own.root, "locked")).includes("secret")]).toEqual([
    true,
    false,
  ]);
  expect(await victor(["sessions", "list", ...db])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Set VICTOR_PASSPHRASE"),
  });
  expect(
    (await victor(["passphrase", ...db], "", { ...SECRET, VICTOR_NEW_PASSPHRASE: "nine herons" })).code,
  ).toBe(0);
  expect([
    await threadsOf(own, db, SECRET),
    await threadsOf(own, db, { VICTOR_PASSPHRASE: "nine herons" }),
  ]).toEqual([[], ["t"]]);
});
