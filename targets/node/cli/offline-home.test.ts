import { expect, onTestFinished, test, vi } from "vitest";
import { sha256 } from "../models/hub.fixture.js";
import { workspace } from "../scratch.fixture.js";
import { verifyHome } from "./offline-home.js";

test("a copied home names each file that did not arrive whole", async () => {
  const SHA256SUMS = ["a b", "c"].map((name) => `${sha256(Buffer.from(name))}  models/${name}\r\n`).join("");
  const verify = (contents) =>
    vi.stubEnv("VICTOR_HOME", workspace({ SHA256SUMS, ...contents })) && verifyHome();
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await verify({ "models/a b": "a b", "models/c": "c" })).toBe("all 2 match their checksums");
  await expect(verify({ "models/a b": "a" })).rejects.toThrow(
    "2 missing or changed, so copy again: models/a b, models/c",
  );
});
