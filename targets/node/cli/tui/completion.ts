import { labelOf, walk } from "../../../../src/tools/files/walk.js";
import { localFiles } from "../../files.js";

const MAX_PATHS = 20_000;

export interface Completion {
  /** How many characters before the cursor `text` replaces. */
  replaces: number;
  text: string;
  /** All that fit, if there are several. */
  choices: string[];
}

/** Completes the /command or the @path that ends at the cursor. */
export async function complete(
  beforeCursor: string,
  commands: readonly string[],
): Promise<Completion | undefined> {
  if (/^\/\w*$/.test(beforeCursor)) {
    const fitting = commands
      .map((name) => `/${name}`)
      .filter((name) => name.startsWith(beforeCursor.toLowerCase()));
    return completionOf(beforeCursor, fitting);
  }
  const [word, wanted = ""] = /(?<![^\s(])@((?:\\ |\S)*)$/.exec(beforeCursor) ?? [];
  if (!word) return undefined;
  const paths = await pathsLike(wanted.replaceAll("\\ ", " ").toLowerCase());
  return completionOf(
    word,
    paths.map((path) => `@${path.replaceAll(" ", "\\ ")}`),
  );
}

/** As a shell completes, one folder at a time, or else any path that has the text. */
async function pathsLike(wanted: string): Promise<string[]> {
  const paths: string[] = [];
  for await (const found of walk(localFiles("."), ".")) if (paths.push(labelOf(found)) === MAX_PATHS) break;
  const isNext = (path: string) =>
    path.startsWith(wanted) &&
    path !== wanted.replace(/[^/]*$/, "") &&
    !/\/./.test(path.slice(wanted.length));
  const next = paths.filter((path) => isNext(path.toLowerCase()));
  return next.length ? next : paths.filter((path) => path.toLowerCase().includes(wanted));
}

function completionOf(word: string, fitting: string[]): Completion | undefined {
  const [first, second] = fitting;
  if (!first) return undefined;
  if (!second) return { replaces: word.length, text: first.endsWith("/") ? first : `${first} `, choices: [] };
  let shared = first;
  while (!fitting.every((own) => own.startsWith(shared))) shared = shared.slice(0, -1);
  const text = shared.toLowerCase().startsWith(word.toLowerCase()) ? shared : word;
  return { replaces: word.length, text, choices: fitting };
}
