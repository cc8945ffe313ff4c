// A folder that serves as VICTOR_HOME on a machine with no network.
import { existsSync } from "node:fs";
import { cp, mkdir, readdir, readFile, stat, writeFile } from "node:fs/promises";
import { basename, join, relative, resolve, sep } from "node:path";
import { VictorError } from "../../../src/core/errors.js";
import { DEFAULT_MODEL } from "../../../src/embeddings/onnx/known-models.js";
import { engineFolder } from "../embedded/engine.js";
import { installEngine } from "../embedded/prepare.js";
import { victorHome } from "../home.js";
import { pullDefaultModel } from "../models/default.js";
import { checksum } from "../models/download.js";
import { pullModel } from "../models/index.js";
import { isWithin } from "../sandbox/view.js";
import { chooseEmbedder } from "./choose-embedder.js";
import { installEmbeddingEngine } from "./embedding-engine.js";
import type { Flags } from "./flags.js";
import { progressBar, shownProgress } from "./progress.js";
import { stopSignal } from "./signals.js";

/** As `sha256sum` writes and checks it. */
const MANIFEST = "SHA256SUMS";

/** Gets a model, the embedder and both engines into the home, and copies them to `folder`. Returns the model's path there. */
export async function gather(folder: string, model: string | undefined, flags: Flags): Promise<string> {
  const home = victorHome();
  const { path } = await (model ? pullModel(model, shownProgress()) : pullDefaultModel(shownProgress()));
  await installEngine(shownProgress());
  const embeddingEngine = await installEmbeddingEngine();
  await chooseEmbedder(flags).embed(["ready"], { signal: stopSignal() });
  const embedder = join(
    home,
    "models",
    (flags.embedder ?? process.env.VICTOR_EMBEDDER)?.replace(/@.*/, "").trim() || DEFAULT_MODEL,
  );

  const placeOf = (from: string) =>
    resolve(folder, isWithin(home, from) ? relative(home, from) : join("models", basename(from)));
  await mkdir(folder, { recursive: true });
  for (const from of [path, engineFolder(), embeddingEngine, embedder].filter((found) => existsSync(found))) {
    // Links would not survive every disk and archive.
    const filter = (file: string) => basename(file) !== ".bin";
    if (from !== placeOf(from)) await cp(from, placeOf(from), { recursive: true, dereference: true, filter });
  }

  const files: string[] = [];
  for (const part of ["engine", "models"]) {
    for (const name of await readdir(join(folder, part), { recursive: true }))
      if ((await stat(join(folder, part, name))).isFile()) files.push(`${part}/${name.replaceAll(sep, "/")}`);
  }
  const sums = await checksumsOf(folder, files.sort());
  await writeFile(join(folder, MANIFEST), files.map((file, index) => `${sums[index]}  ${file}\n`).join(""));
  return placeOf(path);
}

/** Says how many files are as `gather` left them, or throws the names of those that are not. */
export async function verifyHome(): Promise<string> {
  const home = victorHome();
  if (!existsSync(join(home, MANIFEST))) return `not checked: ${home} was not made by victor pull --to`;
  const listed = [...(await readFile(join(home, MANIFEST), "utf8")).matchAll(/\b([\da-f]{64}) [ *](.+)/gi)];
  if (!listed.length) throw new VictorError("checksum_mismatch", `${MANIFEST} lists no file. Copy it again.`);
  const files = listed.map(([, , file]) => file as string);
  const sums = await checksumsOf(home, files);
  const damaged = files.filter((_, index) => sums[index] !== listed[index]?.[1]?.toLowerCase());
  if (!damaged.length) return `all ${files.length} match their checksums`;
  throw new VictorError(
    "checksum_mismatch",
    `${damaged.length} missing or changed, so copy again: ${damaged.slice(0, 5).join(", ")}`,
  );
}

async function checksumsOf(folder: string, files: readonly string[]): Promise<(string | undefined)[]> {
  const bar = progressBar();
  const sums: (string | undefined)[] = [];
  for (const file of files) {
    stopSignal().throwIfAborted();
    sums.push(await checksum(join(folder, file), () => {}, stopSignal()).catch(() => undefined));
    bar("Checksums", sums.length, files.length, `${files.length} files`);
  }
  return sums;
}
