import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { invalidArgument, VictorError } from "../../../src/core/errors.js";
import { victorHome } from "../home.js";
import { CATALOGUE, type CatalogueEntry, type HubFile } from "./catalogue.js";
import { isOfOtherApp } from "./other-apps.js";

/** What a name stands for. With neither `entry` nor `hubFile`, it is a file of the user's own. */
export interface ModelLocation {
  readonly name: string;
  /** Where the GGUF file is, or will be. It is empty for another app's model, which has to be looked for. */
  readonly path: string;
  readonly entry?: CatalogueEntry;
  readonly hubFile?: HubFile;
}

const HUB_PREFIX = /^(?:hf:(?:\/\/)?|(?:https?:\/\/)?(?:www\.)?(?:huggingface|hf)\.co\/)/i;
/** No part starts with a dot, so none leads out of the models folder. */
const PART = String.raw`\w[\w.+-]*`;
const HUB_FILE = new RegExp(
  String.raw`^(${PART}/${PART})(?:@(${PART})|/(?:resolve|blob)/(${PART}))?/((?:${PART}/)*${PART}\.gguf)(?:\?.*)?$`,
  "i",
);

export function modelsFolder(): string {
  return join(victorHome(), "models");
}

/** Reads a catalogue name, a hub file or a path. It looks at neither the disk nor the network. */
export function locate(given: string): ModelLocation {
  const name = typeof given === "string" ? given.trim() : "";
  const plain = name.toLowerCase().replace(":", "-");
  const entry = CATALOGUE.find((candidate) => candidate.name === plain);
  if (entry) return { name: entry.name, path: join(modelsFolder(), `${entry.name}.gguf`), entry };
  if (isOfOtherApp(name)) return { name, path: "" };
  if (HUB_PREFIX.test(name)) return locateOnHub(name);
  if (/\.gguf$|[\\/]/i.test(name)) return { name, path: resolve(name.replace(/^~(?=[\\/])/, homedir)) };
  throw unknownModel(`There is no embedded model called "${given}".`);
}

export function unknownModel(problem: string): VictorError {
  const names = CATALOGUE.map(({ name }) => name).join(", ");
  return new VictorError(
    "model_not_found",
    `${problem} Name one of ${names}, the path of a GGUF file, or hf:owner/repository/file.gguf.`,
  );
}

function locateOnHub(name: string): ModelLocation {
  const [, repository, tag, revision = tag ?? "main", path] =
    HUB_FILE.exec(name.replace(HUB_PREFIX, "")) ?? [];
  if (!repository || !path) {
    throw invalidArgument(`"${name}" names no GGUF file. Write it as hf:owner/repository/file.gguf.`);
  }
  if (/-\d{5}-of-\d{5}\.gguf$/i.test(path)) {
    throw invalidArgument(
      `"${name}" is one part of a model. Download every part, and name the first's path.`,
    );
  }
  const file = `${repository}${revision === "main" ? "" : `@${revision}`}/${path}`;
  return {
    name: `hf:${file}`,
    path: join(modelsFolder(), "hf", file),
    hubFile: { repository, revision, path },
  };
}
