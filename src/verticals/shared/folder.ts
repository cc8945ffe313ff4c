import type { Files } from "../../index.js";
import { pathsIn } from "../../tools/index.js";

const NOT_THE_USERS = /^(?:\.git|\.victor.*|node_modules)$/;

/** The files at or under `start`, and what a walk passes over there: links, and what git ignores. A folder ends in a slash. */
export async function surveyOf(files: Files, start: string, signal: AbortSignal) {
  const paths: string[] = [];
  for await (const path of pathsIn(files, start, signal)) paths.push(path);
  const [walked, passedOver] = [new Set(paths), [] as string[]];
  for (const path of paths)
    for (const { index } of path.matchAll(/\//g)) walked.add(path.slice(0, index + 1));

  const root = await files.resolve(start);
  const folders = walked.has(root) ? [] : [root === "." ? "" : `${root}/`];
  for (const folder of folders) {
    for (const { name, kind } of await files.list(folder || ".")) {
      const path = folder + name + (kind === "directory" ? "/" : "");
      if (walked.has(path)) {
        if (kind === "directory") folders.push(path);
      } else if (!NOT_THE_USERS.test(name) && !(kind === "directory" && (await isEmpty(files, path))))
        passedOver.push(path);
    }
  }
  return { paths, passedOver };
}

const isEmpty = (files: Files, folder: string) =>
  files.list(folder).then(
    ({ length }) => !length,
    () => false,
  );
