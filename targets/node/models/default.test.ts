import { mkdir, writeFile } from "node:fs/promises";
import { totalmem } from "node:os";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { pullDefaultModel } from "./default.js";
import { fakeHub } from "./hub.fixture.js";

vi.mock("node:os", async (original) => ({ ...(await original()), totalmem: vi.fn() }));
vi.spyOn(process, "constrainedMemory").mockReturnValue(0);

/** What is asked of a hub that refuses everything, and what the user is told. */
async function attemptsWith(memory) {
  vi.mocked(totalmem).mockReturnValue(memory);
  const { downloads } = await fakeHub({});
  const notices = [];
  const pulling = pullDefaultModel({ onNotice: (line) => notices.push(line) });
  await expect(pulling).rejects.toMatchObject({ code: "download_refused" });
  return { repositories: downloads.map(({ url }) => url.split("/")[2]), notices };
}

test("takes the best model that is downloaded, without asking the hub", async () => {
  const { home, downloads } = await fakeHub({});
  await mkdir(join(home, "models/qwen3-4b.gguf.partial"), { recursive: true });
  for (const name of ["own", "smollm2-360m", "smollm2-1.7b"]) {
    const path = join(home, "models", `${name}.gguf`);
    await writeFile(path, "GGUF");
    expect((await pullDefaultModel({})).path).toBe(path);
  }
  expect(downloads).toEqual([]);
});

test("tries the next best model when the hub refuses the preferred one", async () => {
  const { repositories, notices } = await attemptsWith(16e9);
  expect(repositories).toEqual(["Qwen3-4B-GGUF", "SmolLM3-3B"]);
  expect(notices).toContain("The hub refused qwen3-4b, so the model is smollm3-3b.");
});

test("takes the smaller model when memory is short", async () => {
  const { repositories, notices } = await attemptsWith(4e9);
  expect(repositories).toEqual(["SmolLM2-1.7B-Instruct"]);
  expect(notices[0]).toContain("under 8 GB");
});
